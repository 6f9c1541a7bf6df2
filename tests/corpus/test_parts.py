"""However a file is divided among workers, they read the rows that one reader would."""

import gzip
import json
import re

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mgtscore.corpus import Corpus, ReadOptions, conform, merge_schemas
from mgtscore.corpus.numbering import numbered
from mgtscore.corpus.parts import plan_parts
from mgtscore.corpus.reading import Reading
from mgtscore.corpus.stream import BLOCK_BYTES
from mgtscore.errors import InputError


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("parts")


def outcome(batches):
    try:
        batches = list(batches)
    except InputError as error:
        return str(error)
    schema = merge_schemas(batch.schema for batch in batches)
    rows = [row for batch in batches for row in conform(batch, schema).to_pylist()]
    # A span counts lines from its own start.
    place = re.compile(r"^Line \d+( from byte [\d,]+ on)?")
    return [row | {"error": row["error"] and place.sub("Line", row["error"])} for row in rows]


def in_parts(corpus, span_bytes):
    parts = plan_parts(corpus.inputs, span_bytes)
    readings = (Reading(part.files, corpus.options, part.span) for part in parts)
    return numbered(batch for reading in readings for batch in reading)


CELLS = {
    "id": st.none() | st.sampled_from(["007", 7]),
    "label": st.sampled_from(["human", "AI"]),
    "meta": st.sampled_from([1, 0.5, "1", True, [1], {"a": None}]),
}
TEXT = st.none() | st.text("aé\n", max_size=40)
ODD_LINES = st.sampled_from(["", " ", '{"text": "cut', '"bare"', "{}", '["a"]', "\ufeff"])
SAVES = {
    "plain": str.encode,
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "gzip": lambda text: gzip.compress(text.encode()),
    "UTF-16": lambda text: text.encode("utf-16"),
}


@st.composite
def json_lines(draw):
    texts = dict.fromkeys(draw(st.sampled_from([["text"], ["text1", "text2"]])), TEXT)
    records = st.fixed_dictionaries(texts, optional=CELLS).map(json.dumps)
    lines = draw(st.lists(records | ODD_LINES, min_size=1, max_size=6))
    end = draw(st.sampled_from(["\n", "\r\n"]))
    return end.join(lines) + draw(st.sampled_from(["", end]))


@given(json_lines(), st.sampled_from(["plain", *SAVES]), st.integers(1, 16), st.booleans())
def test_spans_of_json_lines(folder, content, save, spans, keep):
    (path := folder / "a.jsonl").write_bytes(data := SAVES[save](content))
    corpus = Corpus([path], ReadOptions(keep_columns="*" if keep else ()))
    assert outcome(in_parts(corpus, len(data) // spans + 1)) == outcome(corpus)


def test_a_span_may_end_at_any_byte(saved):
    corpus = Corpus([saved("a.jsonl", '\ufeff["a"]\r\n\n{"text":"é"}\n{\n{\n\ufeff\n"b"')])
    expected = outcome(corpus)
    assert [row["text"] for row in expected] == [None, "é", None, None, None, "b"]
    for span_bytes in 1, 2, 3, 11, 26:
        assert outcome(in_parts(corpus, span_bytes)) == expected


def test_columns_that_first_appear_far_into_a_file(saved):
    long = {"text": "a" * (BLOCK_BYTES // 2)}
    records = [long] * 3 + [{"id": "x", "label": "AI", **long}] + [long] * 4
    corpus = Corpus([saved("a.jsonl", "\n".join(map(json.dumps, records)))])
    assert [row["id"] for row in outcome(corpus)] == [*"012x4567"]
    assert outcome(in_parts(corpus, BLOCK_BYTES)) == outcome(corpus)


@settings(max_examples=30)
@given(st.lists(st.integers(0, 4), min_size=1, max_size=6), st.integers(1, 12))
def test_spans_of_parquet(folder, groups, spans):
    rows = range(sum(groups))
    schema = pa.schema({"id": pa.int64(), "text": pa.string()})
    table = pa.table([[row if row % 2 else None for row in rows], map(str, rows)], schema=schema)
    with pq.ParquetWriter(path := folder / "a.parquet", schema) as writer:
        for at, size in enumerate(groups):
            writer.write_table(table.slice(sum(groups[:at]), size))
    corpus = Corpus([path])
    assert [row["text"] for row in outcome(corpus)] == [str(row) for row in rows]
    batches = in_parts(corpus, corpus.stored_bytes // spans + 1)
    assert outcome(batches) == outcome(corpus)


def test_small_files_share_a_part_and_only_some_formats_are_divided(saved, tmp_path):
    for name in "a.txt", "b.csv", "c.jsonl", "d.jsonl.gz":
        saved(name, "text\na\nb\n" if name == "b.csv" else '"a"\n"b"\n')
    corpus = Corpus([tmp_path])
    assert [len(part.files) for part in plan_parts(corpus.inputs, 4)] == [2, 1, 1, 1]
    assert outcome(in_parts(corpus, 4)) == outcome(corpus)
    assert corpus.rows_by_file == [1, 2, 2, 2]


def test_a_file_that_changed_since_it_was_listed_is_refused(saved):
    corpus = Corpus([saved("a.jsonl", '"a"\n"b"\n')])
    saved("a.jsonl", '"a"\n')
    assert "a.jsonl has changed" in outcome(in_parts(corpus, 4))
