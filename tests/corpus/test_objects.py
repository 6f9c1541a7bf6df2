import itertools
import uuid

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from mgtscore.corpus import Corpus, ReadOptions, batch_of, documents
from mgtscore.errors import InputError
from mgtscore.limits import BATCH_BYTES, MAX_DOCUMENT_BYTES

TEXTS = ["one", None, ""]
TABLE = pa.table({"text": TEXTS})
HELD_AS = {
    "list": lambda: TEXTS,
    "iterator": lambda: iter(TEXTS),
    "dicts": lambda: [{"Text": text} for text in TEXTS],
    "numpy": lambda: np.array(TEXTS),
    "table": lambda: TABLE,
    "batch": lambda: TABLE.to_batches()[0],
    "reader": lambda: TABLE.to_reader(max_chunksize=1),
    "array": lambda: pa.array(TEXTS),
    "chunked array": lambda: pa.chunked_array([TEXTS[:1], TEXTS[1:]]),
    "string views": lambda: pa.table({"text": pa.array(TEXTS, pa.string_view())}),
    "dictionary": lambda: pa.table({"text": pa.array(TEXTS).dictionary_encode()}),
    "series": lambda: pd.Series(TEXTS, index=[5, 3, 1]),
    "nullable series": lambda: pd.Series(TEXTS, dtype="string"),
    "categorical series": lambda: pd.Series(TEXTS, dtype="category"),
    "frame": lambda: pd.DataFrame({"text": ["one", np.nan, ""], 7: [object(), 1, "x"]}),
}


def rows(data, **options):
    return [row for batch in documents(data, ReadOptions(**options)) for row in batch.to_pylist()]


@pytest.mark.parametrize("kind", HELD_AS)
def test_every_kind_of_input_gives_the_same_rows(kind):
    assert rows(HELD_AS[kind]()) == [
        {"id": "0", "text": "one", "error": None},
        {"id": "1", "text": None, "error": "The text is missing."},
        {"id": "2", "text": "", "error": None},
    ]


def test_a_string_is_a_path_and_strings_in_a_list_are_texts(saved):
    path = saved("a.txt", "content")
    for data in (path, str(path), [path], Corpus([path])):
        assert rows(data)[0]["text"] == "content"
    assert rows([str(path)])[0]["text"] == str(path)


@pytest.mark.parametrize("data", [{"text": "a"}, b"a text", 5, None])
def test_what_would_iterate_into_nonsense_is_refused(data):
    with pytest.raises(InputError, match="Can't read documents"):
        documents(data)


def test_a_frame_keeps_its_ids_and_labels():
    frame = pd.DataFrame(
        {"id": ["a", "b"], "post": ["x", 5], "y": pd.array([1, None], "Int64"), "group": [True] * 2}
    )
    first, second = rows(frame.set_index("id"), text_column="post", label_column="y")
    assert first == {"id": "a", "text": "x", "error": None, "label": 1, "group": True}
    assert second["label"] is None
    assert "not a string" in second["error"]


def test_uuids_are_ids_as_people_write_them():
    key = uuid.UUID(int=7)
    table = pa.table({"id": pa.array([key.bytes], pa.uuid()), "text": ["a"]})
    assert rows(table)[0]["id"] == rows([{"id": key, "text": "a"}])[0]["id"] == str(key)


def test_an_endless_iterator_is_read_as_it_is_needed():
    counter = itertools.count()
    first, second = itertools.islice(documents("é" * 1000 for _ in counter), 2)
    assert BATCH_BYTES / 2 < first.nbytes <= BATCH_BYTES
    assert second["id"][0].as_py() == str(first.num_rows)
    assert next(counter) < 4000


def test_batch_of_numbers_its_rows_and_marks_the_bad_ones():
    batch = batch_of(["a", "\ud800", "é" * (MAX_DOCUMENT_BYTES // 2 + 1)], 10, ReadOptions())
    assert batch["id"].to_pylist() == ["10", "11", "12"]
    assert batch["text"].to_pylist() == ["a", None, None]
    assert "Unicode" in batch["error"][1].as_py()
    assert "8 MiB" in batch["error"][2].as_py()


def test_nothing_gives_no_rows():
    assert rows([]) == rows(TABLE.slice(0, 0)) == batch_of([]).to_pylist() == []
