import json
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mgtscore.corpus import Corpus, ReadOptions, merge_schemas, read_table, write_batches
from mgtscore.errors import InputError
from mgtscore.limits import MAX_DOCUMENT_BYTES, MAX_KEPT_COLUMNS

ALL = ReadOptions(keep_columns="*")
SCALARS = (
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False, allow_infinity=False)
    | st.sampled_from(["", "1", "null", '"a"', "é\n", "\ud800"])
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner) | st.dictionaries(st.text("ab"), inner), max_leaves=4
)
RECORDS = st.lists(st.dictionaries(st.sampled_from(["a", "A", "b.c"]), VALUES), max_size=3)


@settings(max_examples=60)
@given(st.lists(RECORDS, min_size=1, max_size=3))
def test_json_lines_come_back_exactly(tmp_path_factory, as_results, files):
    folder = tmp_path_factory.mktemp("kept")
    files = [[{"text": "t", **record} for record in [{}, *records]] for records in files]
    for number, records in enumerate(files):
        (folder / f"{number}.jsonl").write_text("\n".join(map(json.dumps, records)))
    write_batches(out := folder / ".out.jsonl", as_results(Corpus([folder], ALL)))

    def spelled(record):
        cells = {key: cell for key, cell in record.items() if cell is not None and key != "id"}
        return json.dumps(cells, sort_keys=True)

    expected = [spelled(record) for records in files for record in records]
    assert [spelled(json.loads(line)) for line in out.read_bytes().splitlines()] == expected


TYPED = pa.table(
    {
        "text": pa.array(["a", "b"], pa.large_string()),
        "small": pa.array([1, None], pa.uint8()),
        "price": [Decimal("1.50"), None],
        "seen": pa.array([1, None], pa.timestamp("ns", "UTC")),
        "raw": [b"\xff", None],
        "meta": [{"tags": ["x"], "n": 1}, None],
        "counts": pa.array([[("a", 1)], []], pa.map_(pa.string(), pa.int32())),
        "vector": pa.array([[0.5, 1], [1, 2]], pa.list_(pa.float32(), 2)),
        "json": pa.array(['{"a":\n1}', None], pa.json_()),
        "source": [["nested"], None],
        "nothing": pa.nulls(2),
    }
)


def test_parquet_keeps_its_types(tmp_path, as_results):
    pq.write_table(TYPED, source := tmp_path / "in.parquet", row_group_size=1)
    write_batches(out := tmp_path / "out.parquet", as_results(Corpus([source], ALL)))
    assert pq.read_table(out).select(TYPED.column_names) == TYPED


@pytest.mark.parametrize("suffix", ["csv", "jsonl"])
def test_typed_cells_can_be_written_as_text(tmp_path, as_results, suffix):
    pq.write_table(TYPED, source := tmp_path / "in.parquet")
    write_batches(out := tmp_path / f"out.{suffix}", as_results(Corpus([source], ALL)))
    row = read_table(out).to_pylist()[0]
    assert (row["price"], row["seen"]) == ("1.50", "1970-01-01 00:00:00.000000001Z")
    meta = json.loads(row["meta"]) if suffix == "csv" else row["meta"]
    assert meta == {"tags": ["x"], "n": 1}


def test_dictionaries_views_and_broken_strings_can_be_uploaded(tmp_path, as_results):
    coded = pa.dictionary(pa.int32(), pa.string())
    columns = {
        "text": pa.array([b"\xff", b"b"]).view(pa.string()),
        "coded": pa.array(["x", "x"], coded),
        "tags": pa.array([["x"], []], pa.list_(coded)),
        "view": pa.array([{"a": "x"}, None], pa.struct({"a": pa.string_view()})),
    }
    pq.write_table(pa.table(columns), source := tmp_path / "in.parquet")
    (batch,) = as_results(Corpus([source], ALL))
    assert batch.select(list(columns)).to_pylist() == [
        {"text": r"\xff", "coded": "x", "tags": ["x"], "view": {"a": "x"}},
        {"text": "b", "coded": "x", "tags": [], "view": None},
    ]


@pytest.mark.parametrize(
    ("header", "options", "names"),
    [
        ("text,score,Error", {}, "#text,input_score,input_Error"),
        ("text,score,input_score", {}, "#text,input_input_score,input_score"),
        ("text,id,key", {"id_column": "key"}, "#text,input_id,key"),
        ("text,label,by", {"label_column": "by"}, "#text,input_label,by"),
        ("text,#text,#behind", {}, "#text,input_#text,input_#behind"),
        ("text1,text2,part", {}, "text1,text2,input_part"),
        (",text,", {}, "Unnamed: 0,#text,Unnamed: 2"),
    ],
)
def test_no_column_overwrites_another(rows_of, header, options, names):
    row = rows_of("a.csv", f"{header}\n1,2,3\n", keep_columns="*", **options)[0]
    assert [row[name] for name in names.split(",")] == ["1", "2", "3"]


def test_a_late_column_overwrites_no_renamed_one(rows_of):
    records = [{"text": "a" * 2**19, "score": 1}] * 5 + [{"score": 2, "input_score": 3}]
    *_, last = rows_of("a.jsonl", "\n".join(map(json.dumps, records)), keep_columns="*")
    assert (last["input_score"], last["input_input_score"]) == (2, 3)


def test_only_the_named_columns_are_kept(rows_of):
    (row,) = rows_of("a.csv", "text,URL,other\na,u,o\n", keep_columns=["url"])
    assert row == {"id": "0", "text": "a", "error": None, "URL": "u"}
    assert rows_of("a.txt", "a", keep_columns=["text"])[0]["#text"] == "a"
    with pytest.raises(InputError, match=r"no column 'absent'.*--keep-columns"):
        rows_of("a.csv", "text\na\n", keep_columns=["absent"])


def test_a_row_too_large_to_send_is_an_error_row(saved, as_results):
    largest = "a" * MAX_DOCUMENT_BYTES
    path = saved("a.csv", f"id,text,html\n1,{largest},x\n2,b,{largest * 3}\n3,c,y\n")
    rows = pa.Table.from_batches(as_results(Corpus([path], ALL))).to_pydict()
    assert (rows["id"], rows["html"]) == (["1", "2", "3"], ["x", None, "y"])
    assert [error and "24 MiB" in error for error in rows["error"]] == [None, True, None]


def test_the_most_columns_can_be_uploaded(saved, as_results):
    record = {"text": "a", **{f"c{n}": None for n in range(1, MAX_KEPT_COLUMNS)}}
    (batch,) = as_results(Corpus([saved("a.jsonl", json.dumps(record))], ALL))
    assert set(batch.schema.names) == {"id", "error", *record}
    with pytest.raises(InputError, match="over 1,000 columns"):
        merge_schemas([batch.schema, pa.schema({f"d{n}": pa.null() for n in range(200)})])
