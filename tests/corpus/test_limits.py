"""Each limit refuses in a process that has little memory and time, and real data stays within."""

import os
import struct
import subprocess
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mgtscore import wire
from mgtscore.corpus import Corpus, ReadOptions, documents
from mgtscore.errors import InputError

MIB = 2**20
CAPPED = """if True:
    import resource, sys
    from pathlib import Path
    resource.setrlimit(resource.RLIMIT_DATA, (int(sys.argv[1]),) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
    from mgtscore import wire
    from mgtscore.corpus import Corpus, ReadOptions, checked, stream
    from mgtscore.errors import InputError
    from mgtscore.metrics import evaluate
    stream.FREE_EXPANSION_BYTES //= 8  # Reached sooner.
    for name in sys.argv[2:]:
        try:
            if name.endswith(".arrow"):
                batches = map(checked, wire.batches_from(Path(name).read_bytes()))
            elif name.endswith("scores.parquet"):
                evaluate(name)
            else:
                batches = Corpus([name], ReadOptions(keep_columns="*"))
            print({error for batch in batches for error in batch["error"].to_pylist()})
        except InputError as error:
            print(error)
"""


def assert_refused(cases, memory):
    """From each file to words that its refusal, or an error row of it, must have."""
    threads = {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"}
    ran = subprocess.run(
        [sys.executable, "-c", CAPPED, str(memory), *cases],
        env=os.environ | threads | {"ARROW_DEFAULT_MEMORY_POOL": "system"},
        capture_output=True,
        text=True,
    )
    assert ran.returncode == 0, ran.stdout + ran.stderr
    for line, words in zip(ran.stdout.splitlines(), cases.values(), strict=True):
        assert words in line


def packed(codec, head, unit, mebibytes, tail=b""):
    """Both formats may be joined end to end, so a mebibyte is only compressed once."""
    first, middle, last = (
        pa.compress(data, codec, asbytes=True) for data in (head, unit * (MIB // len(unit)), tail)
    )
    return first + middle * mebibytes + last


ROW = b'{"text": "a"}\n'
WIDE_WINDOW = b"\x28\xb5\x2f\xfd\x00" + bytes([(31 - 10) << 3]) + b"\x0b\x00\x00a"


def test_compressed_and_json_bombs(saved):
    long_row = b'{"text": "%s"}\n' % (b"a" * (MIB - 13))
    files = {
        "blank.jsonl.gz": (packed("gzip", ROW, b"\n", 4000), "from row 1 on: it has over 16 MiB"),
        "blank.csv.zst": (packed("zstd", b"id,text\n", b" " * 99 + b",\n", 4000), "empty rows"),
        "blank.json.zst": (packed("zstd", b"[", b" ", 4000), "empty rows"),
        "line.jsonl.zst": (packed("zstd", ROW, b"a", 4000), "Line 2 goes on for over 256 MiB"),
        "cell.csv.gz": (packed("gzip", b'text\n"', b"a", 4000), "row 1: a quote never closes"),
        "item.json.zst": (packed("zstd", b'["', b"a", 4000), "over the limit of 64 MiB"),
        "text.txt.zst": (packed("zstd", b"", b"a", 4000), "over the limit of 8 MiB"),
        "rows.jsonl.zst": (packed("zstd", ROW, long_row, 2000), "over 1,000 times its size"),
        "window.jsonl.zst": (WIDE_WINDOW, "window.jsonl.zst can't be read"),
        "deep.jsonl": (b"[" * MIB, "Line 1 is nested over the limit"),
        "deep.json": (b"[" * MIB, "row 1: malformed JSON. It is nested over the limit"),
        "wide.jsonl.zst": (packed("zstd", b"[", b"{},", 40, b"{}]"), "4,194,304 values"),
        "keys.jsonl": (
            b"".join(b'{"text": "a", "%d": 1}\n' % n for n in range(50_000)),
            "keys.jsonl has over 1,000 columns",
        ),
        "name.jsonl": (b'{"text": "a", "%s": 1}' % (b"n" * MIB), "name is over 1,024 bytes"),
    }
    assert_refused({saved(name, data): words for name, (data, words) in files.items()}, 768 * MIB)


def repeated(text, rows):
    return pa.DictionaryArray.from_arrays(np.zeros(rows, np.int32), [text])


def test_parquet_bombs(tmp_path):
    entry = "a" * 8 * MIB
    after_null = pa.DictionaryArray.from_arrays(pa.array([None] + [0] * 10**5, pa.int32()), [entry])
    tables = {
        "entry": ({"text": after_null}, "it unpacks to over 1,000 times its size"),
        "page": ({"text": pa.chunked_array([pa.array([entry])] * 40)}, "a row group unpacks to"),
        "entry-scores": ({"id": after_null}, "it unpacks to over 1,000 times its size"),
        "page-scores": ({"model": pa.chunked_array([pa.array([entry])] * 40)}, "a row group"),
        "list": (
            {"text": ["a"], "tags": pa.ListArray.from_arrays([0, 10**5], repeated(entry, 10**5))},
            "list.parquet, from row 1 on: one row may unpack to over 1 GiB",
        ),
        "fields": (
            {"text": ["a"], "meta": [dict.fromkeys(map(str, range(4001)), 1)]},
            "over 4,000 nested fields",
        ),
    }
    cases = {}
    for name, (columns, words) in tables.items():
        cases[path := tmp_path / f"{name}.parquet"] = words
        pq.write_table(
            pa.table(columns),
            path,
            compression="zstd",
            use_dictionary=not name.startswith("page"),
            dictionary_pagesize_limit=16 * MIB,
            store_schema=False,
            write_statistics=False,
        )
    assert_refused(cases, 1024 * MIB)


def test_very_repetitive_corpora_are_read(saved, tmp_path):
    rows = packed("zstd", b"text\n", b"a short row\n", 3)
    assert sum(map(len, Corpus([saved("a.csv.zst", rows)]))) == 3 * (MIB // 12)
    pq.write_table(pa.table({"text": repeated("a" * 2000, 50_000)}), tmp_path / "a.parquet")
    assert sum(map(len, Corpus([tmp_path / "a.parquet"]))) == 50_000


def message(batches=1, compression=None, **columns):
    texts = pa.array(["a"] * len(next(iter(columns.values()), "a")))
    batch = pa.record_batch({"id": texts, "text": texts, "error": texts, **columns})
    sink, options = pa.BufferOutputStream(), pa.ipc.IpcWriteOptions(compression=compression)
    with pa.ipc.new_stream(sink, batch.schema, options=options) as writer:
        for _ in range(batches):
            writer.write_batch(batch)
    return sink.getvalue().to_pybytes()


def sharing_one_buffer():
    """A thousand columns whose buffers all claim the first one's mebibyte."""
    data = message(first=[b"a" * MIB], **{str(n): [b"b" * 7] for n in range(1000)})
    numbers = np.frombuffer(data, "<i8").copy()
    first = np.flatnonzero(numbers == MIB)[0]
    for at in np.flatnonzero(numbers == 7):
        numbers[at - 1 : at + 1] = numbers[first - 1 : first + 1]
    return numbers.tobytes()


def test_arrow_bombs(saved):
    nulls = pa.Array.from_buffers(pa.null(), 2**31 - 1, [None])
    deep = pa.array([1])
    for _ in range(40):
        deep = pa.ListArray.from_arrays([0, 1], deep)
    messages = {
        "zstd": (message(compression="zstd", cell=["a" * MIB]), "is compressed"),
        "dictionary": (message(cell=repeated("a" * MIB, 10**4)), "has a dictionary"),
        "view": (message(cell=pa.array(["a" * MIB], pa.string_view())), "has a view"),
        "runs": (message(cell=pa.RunEndEncodedArray.from_arrays([9], ["a"])), "can't hold"),
        "nulls": (message(cell=pa.ListArray.from_arrays([0, len(nulls)], nulls)), "values"),
        "batches": (message(batches=10_000), "too many batches"),
        "deep": (message(cell=deep), "can't hold"),
        "columns": (message(**{str(n): [None] for n in range(2000)}), "over 1,000 columns"),
        "fields": (message(**{str(n): [None] for n in range(5000)}), "over 4,096 fields"),
        "name": (message(**{"n" * MIB: [1]}), "name is over"),
        "shared": (sharing_one_buffer(), "claims more bytes than it has"),
    }
    cases = {saved(f"{name}.arrow", data): words for name, (data, words) in messages.items()}
    assert_refused(cases, 384 * MIB)


def test_a_damaged_message_is_refused_or_read():
    data, refused = message(cell=[[1]]), 0
    for at in range(0, len(data), 4):
        for damaged in data[:at], data[:at] + struct.pack("<i", -7) + data[at + 4 :]:
            try:
                wire.batches_from(damaged)
            except InputError:
                refused += 1
    assert refused > len(data) // 4


def test_what_the_client_sends_is_within_the_servers_limits(as_results):
    lengths = [0, 5_000_000, 14_000_000]
    lists = pa.ListArray.from_arrays(lengths, pa.nulls(lengths[-1]))
    table = pa.table({"text": ["a", "b"], "flags": lists})
    results = pa.Table.from_batches(as_results(documents(table, ReadOptions(keep_columns="*"))))
    assert [error and "24 MiB" in error for error in results["error"].to_pylist()] == [None, True]
    assert len(results["flags"][0]) == 5_000_000
