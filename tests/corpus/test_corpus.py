import json
import os
import subprocess
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mgtscore.corpus import Corpus, ReadOptions, write_table
from mgtscore.errors import InputError
from mgtscore.limits import BATCH_BYTES, MAX_DOCUMENT_BYTES


def column(corpus, name):
    return [value for batch in corpus for value in batch[name].to_pylist()]


def test_raid_is_recognised(rows_of):
    header = (
        "id,adv_source_id,source_id,model,decoding,repetition_penalty,attack,domain,title,prompt"
    )
    (row,) = rows_of("a.csv", f"{header},generation\ni,a,s,human,,,none,news,T,P,The text\n")
    assert row == {
        "id": "i",
        "text": "The text",
        "error": None,
        "model": "human",
        "domain": "news",
        "attack": "none",
        "decoding": None,
        "repetition_penalty": None,
        "adv_source_id": "a",
        "source_id": "s",
    }


def test_autextification_is_recognised(rows_of):
    rows = rows_of("a.tsv", "\tid\tprompt\ttext\tlabel\n0\t1099\tP\tThe text\tgenerated\n")
    assert rows == [{"id": "1099", "text": "The text", "error": None, "label": "generated"}]


def test_options_name_other_columns(rows_of):
    options = {"text_column": "answer", "id_column": "KEY", "label_column": "by"}
    rows = rows_of("a.csv", "key,text,Answer,by,label\nk,Q,A,ai,x\n", **options)
    assert rows == [{"id": "k", "text": "A", "error": None, "label": "ai"}]


@pytest.mark.parametrize(
    ("header", "options", "message"),
    [
        ("a,b", {}, "no text column. Its columns are 'a', 'b'.*--text-column"),
        ("text,generation", {}, "more than one.*'text', 'generation'.*--text-column"),
        ("text,Text", {}, "2 columns named 'text'"),
        ("text,b", {"text_column": "c"}, "no column 'c'.*--text-column"),
        ("text,b", {"id_column": "c"}, "no column 'c'.*--id-column"),
        ("text,b", {"label_column": "c"}, "no column 'c'.*--label-column"),
    ],
)
def test_columns_are_never_guessed(rows_of, header, options, message):
    with pytest.raises(InputError, match=rf"a\.csv has {message}"):
        rows_of("a.csv", f"{header}\n1,2\n", **options)


def test_a_folder_is_read_in_order_and_numbered_throughout(saved, tmp_path):
    saved("b/2.txt", "\ufefffile")
    saved("a.csv", "text\none\ntwo\n")
    saved("c.JSONL", '{"content": "three", "label": 1}')
    saved("empty.csv", "")
    saved(".hidden.txt", "no")
    saved(".git/x.txt", "no")
    readme = saved("README.md", "no")
    corpus = Corpus([tmp_path])
    assert corpus.files == [f"{tmp_path}/{n}" for n in ("a.csv", "b/2.txt", "c.JSONL", "empty.csv")]
    assert corpus.skipped == [str(readme)]
    assert column(corpus, "id") == ["0", "1", "b/2.txt", "3"]
    assert column(corpus, "text") == ["one", "two", "file", "three"]
    assert column(Corpus([tmp_path.as_uri()]), "id") == column(corpus, "id")


def test_text_files_of_one_name_keep_apart(saved, tmp_path, monkeypatch):
    human, machine = saved("human/1.txt", "a"), saved("machine/1.txt", "b")
    monkeypatch.chdir(tmp_path / "human")
    assert column(Corpus([human]), "id") == ["1.txt"]
    assert column(Corpus([".."]), "id") == ["human/1.txt", "machine/1.txt"]
    assert column(Corpus([machine, "."]), "id") == ["machine/1.txt", "human/1.txt"]


def test_a_bad_text_file_is_an_error_row(saved, tmp_path):
    saved("1.txt", b"caf\xe9")
    saved("2.txt", "é" * MAX_DOCUMENT_BYTES)
    saved("3.txt", "")
    not_utf8, too_large, empty = column(Corpus([tmp_path]), "error")
    assert "--encoding" in not_utf8
    assert "8 MiB" in too_large
    assert empty is None


def test_sources_are_checked_at_once(saved, tmp_path):
    os.mkfifo(tmp_path / "pipe.csv")
    for source, message in [
        (tmp_path / "absent.csv", "doesn't exist"),
        ("", "doesn't exist"),
        ("a text, mistaken for a path " * 500, "can't be opened"),
        (saved("a.xlsx", "x"), "no known format"),
        (saved("a.parquet.gz", "x"), "no known format"),
        (tmp_path / "pipe.csv", "a pipe"),
        (tmp_path, "holds no file"),
    ]:
        with pytest.raises(InputError, match=message):
            Corpus([source])
    with pytest.raises(InputError, match="--encoding"):
        Corpus([saved("a.csv", "text")], ReadOptions(encoding="zip"))


def test_parquet_labels_keep_their_types(tmp_path):
    table = {
        "ID": [7, 8, 9],
        "text": pa.array([b"ok", b"\xff", None]).view(pa.string()),
        "label": pa.array([1, 0, None], pa.int8()),
        "domain": pa.array(["a", "b", "a"]).dictionary_encode(),
        "source": pa.array(["x", "y", "z"], pa.large_string()),
    }
    pq.write_table(pa.table(table), tmp_path / "a.parquet", row_group_size=2)
    (batch,) = Corpus([tmp_path])
    assert batch.schema.types == [pa.string()] * 3 + [pa.int8()] + [pa.string()] * 2
    assert batch["id"].to_pylist() == ["7", "8", "9"]
    assert batch["text"].to_pylist() == ["ok", None, None]


TEXTS = [f"{index} {index**9:x} " * 80 for index in range(3000)]


def large_file(path):
    batch = pa.record_batch({"text": TEXTS})
    if path.suffix == ".json":
        path.write_text(json.dumps(batch.to_pylist()))
    else:
        write_table(path, batch.schema, [batch])
    return path


@pytest.mark.parametrize("suffix", ["csv", "tsv.gz", "jsonl", "jsonl.zst", "json", "parquet"])
def test_a_large_file_streams_with_progress(tmp_path, suffix):
    corpus = Corpus([large_file(tmp_path / f"a.{suffix}")])
    progress = [corpus.fraction_read]
    for batch in corpus:
        assert batch.nbytes <= BATCH_BYTES
        progress.append(corpus.fraction_read)
    assert progress == sorted(progress)
    assert (progress[0], progress[-1]) == (0, 1)
    if suffix.isalpha():  # The compressed files fit in one block.
        assert 0 < progress[1] < 0.5
    assert column(corpus, "text") == TEXTS


@pytest.mark.parametrize("suffix", ["csv.gz", "jsonl.zst", "parquet"])
def test_a_truncated_file_is_refused(tmp_path, suffix):
    path = large_file(tmp_path / f"a.{suffix}")
    path.write_bytes(path.read_bytes()[:-2000])
    with pytest.raises(InputError, match=rf"a\.{suffix} can't be read.*complete"):
        list(Corpus([path]))


def test_reading_needs_no_pandas(saved, tmp_path):
    saved("pandas.py", "raise ImportError")
    code = """if True:
        import sys
        from mgtscore.corpus import documents
        assert [len(b) for data in (sys.argv[1], ["a"]) for b in documents(data)] == [1, 1]
    """
    subprocess.run(
        [sys.executable, "-c", code, saved("a.csv", "text\na\n")], check=True, cwd=tmp_path
    )


def test_markdown_is_a_document_unless_it_lies_beside_tables(saved, tmp_path):
    essay = saved("a.MD", "# One")
    saved("b.txt.gz", pa.compress(b"Two", "gzip", asbytes=True))
    assert column(Corpus([tmp_path]), "text") == ["# One", "Two"]
    table = saved("c.csv", "text\nThree")
    assert Corpus([tmp_path]).skipped == [str(essay)]
    assert column(Corpus([essay, table]), "text") == ["# One", "Three"]
