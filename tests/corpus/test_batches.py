import pickle

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mgtscore.corpus import ByteCutter, batch_of, checked, conform, cut_by_bytes, merge_schemas
from mgtscore.errors import InputError
from mgtscore.limits import MAX_DOCUMENT_BYTES

SCHEMA = pa.schema(
    {
        "text": pa.string(),
        "flag": pa.bool_(),
        "spans": pa.list_(pa.struct({"label": pa.string()})),
        "classes": pa.map_(pa.string(), pa.float64()),
    }
)
TEXT = st.text(max_size=60)
ROWS = st.lists(
    st.fixed_dictionaries(
        {
            "text": st.none() | TEXT,
            "flag": st.none() | st.booleans(),
            "spans": st.none() | st.lists(st.fixed_dictionaries({"label": TEXT}), max_size=3),
            "classes": st.none() | st.lists(st.tuples(TEXT, st.just(0.5)), max_size=2),
        }
    )
)


@given(ROWS, st.integers(1, 5), st.integers(1, 400))
def test_boundaries_depend_on_the_rows_alone(rows, step, limit):
    whole = pa.RecordBatch.from_pylist(rows, SCHEMA)
    slices = [whole.slice(start, step) for start in range(0, len(rows), step)]
    cut = list(cut_by_bytes(slices, limit))
    assert cut == list(cut_by_bytes([whole], limit))
    assert [row for batch in cut for row in batch.to_pylist()] == rows


def texts(*lengths):
    return pa.record_batch({"text": ["a" * length for length in lengths]})


def test_a_large_row_goes_alone():
    cut = cut_by_bytes([texts(400, 400, 400, 5000, 1, 1)], 1000)
    assert [len(batch) for batch in cut] == [2, 1, 1, 2]


def test_empty_rows_and_nested_bytes_count():
    assert len(list(cut_by_bytes([pa.record_batch({"a": pa.nulls(1000)})], 1000))) > 10
    assert len(list(cut_by_bytes([pa.record_batch({"a": [[{"b": "c" * 600}]] * 3})], 1000))) == 3


def test_a_limit_may_grow_with_the_bytes_emitted():
    cut = cut_by_bytes([texts(*[980] * 16)], lambda emitted: max(1000, emitted))
    assert [len(batch) for batch in cut] == [1, 1, 2, 4, 8]


def test_a_new_schema_ends_a_batch():
    cutter, other = ByteCutter(1000), pa.record_batch({"text": ["b"], "label": [1]})
    assert cutter.add(texts(1)) == []
    assert cutter.add(other) == [texts(1)]
    assert (cutter.flush(), cutter.flush()) == ([other], [])


def test_a_cut_batch_serialises_at_its_own_size():
    for batch in cut_by_bytes([texts(*[1000] * 100)], 10_000):
        assert max(len(pickle.dumps(batch)), batch.serialize().size) < 12_000


def test_batches_that_differ_conform_to_their_merged_schema():
    batches = [
        pa.record_batch({"label": [1], "group": [None]}, metadata={"model": "m"}),
        pa.record_batch({"domain": ["news"], "label": ["human"], "group": [2]}),
        pa.record_batch({"label": [True], "group": [None]}),
    ]
    schema = merge_schemas(batch.schema for batch in batches)
    assert (schema.names, schema.metadata) == (["label", "group", "domain"], {b"model": b"m"})
    assert pa.concat_batches([conform(batch, schema) for batch in batches]).to_pydict() == {
        "label": ["1", "human", "true"],
        "group": [None, 2, None],
        "domain": [None, "news", None],
    }


GOOD = batch_of([{"text": "a", "label": 1, "model": None}, {"text": None}])


def replaced(name, values):
    return pa.record_batch(
        {**dict(zip(GOOD.schema.names, GOOD.columns, strict=True)), name: values}
    )


def test_checked_passes_a_good_batch():
    assert checked(GOOD) == GOOD


def test_checked_makes_text_and_error_exclude_each_other():
    too_large = checked(replaced("text", ["a" * (MAX_DOCUMENT_BYTES + 1), "has an error"]))
    assert too_large["text"].to_pylist() == [None, None]
    assert "8 MiB" in too_large["error"][0].as_py()
    assert checked(replaced("error", pa.nulls(2, pa.string()))) == GOOD


@pytest.mark.parametrize(
    ("batch", "problem"),
    [
        (GOOD.drop_columns(["error"]), "no string column 'error'"),
        (replaced("id", [1, 2]), "no string column 'id'"),
        (replaced("id", ["a", None]), "without an id"),
        (replaced("text", pa.array([b"\xff", b""]).view(pa.string())), "not valid Arrow"),
        (replaced("score", [1.0, 0.0]), "result column 'score'"),
        (replaced("label", pa.array(["a", "b"]).dictionary_encode()), "a dictionary"),
        (replaced("label", pa.array([["a"], []], pa.list_(pa.string_view()))), "a view"),
        (replaced("label", [{}, {}]), "Parquet can.t hold"),
        (GOOD.append_column("label", GOOD["label"]), "two columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_checked_refuses(batch, problem):
    with pytest.raises(InputError, match=problem):
        checked(batch)
