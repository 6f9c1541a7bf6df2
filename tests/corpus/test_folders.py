"""Patterns in, and folders of results out."""

import gzip
import json
from types import SimpleNamespace

import pyarrow as pa
import pytest

from mgtscore.corpus import Corpus, read_table
from mgtscore.corpus.output import remove_drafts, replacing
from mgtscore.corpus.output_folder import OutputFolder, is_folder
from mgtscore.errors import InputError

NAMES = ["a.jsonl", "b[1].jsonl", "c.csv", "spark.jsonl/0.jsonl", "x/d.jsonl", "x/y/e.jsonl"]


@pytest.fixture(autouse=True)
def data(saved, tmp_path, monkeypatch):
    for name in [*NAMES, ".hidden.jsonl", "x/.git/f.jsonl"]:
        saved(f"data/{name}", '"a"\n')
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("pattern", "matches"),
    [
        ("*.jsonl", [0, 1, 3]),
        ("**/*.jsonl", [0, 1, 3, 4, 5]),
        ("*/d.jsonl", [4]),
        ("[ac].*", [0, 2]),
        ("?", [4, 5]),
        ("b[1].jsonl", [1]),
    ],
)
def test_patterns(pattern, matches):
    corpus = Corpus([f"data/{pattern}"])
    assert [file.relative for file in corpus.inputs] == [NAMES[at] for at in matches]


def test_a_pattern_without_a_match_is_refused():
    with pytest.raises(InputError, match="No file matches"):
        Corpus(["data/*.parquet"])


def check(source, output):
    OutputFolder(output).check_against([source], Corpus([source]).inputs)


@pytest.mark.parametrize(
    ("source", "output", "problem"),
    [
        ("data", "data", "lies in an input folder"),
        ("data", "link/x/new", "lies in an input folder"),
        ("data/**/*.jsonl", "data/new", "lies in an input folder"),
        ("data/*.jsonl", "data", "lies in an input folder"),
        ("data/a.jsonl", "link", "holds an input"),
        ("data/a.jsonl", "absent/../data", "holds an input"),
        ("data/a.jsonl", "hard", "holds an input"),
        ("data/a.jsonl", "data/c.csv", "isn't a folder"),
    ],
)
def test_no_result_replaces_or_becomes_an_input(tmp_path, source, output, problem):
    (tmp_path / "link").symlink_to("data")
    (tmp_path / "hard").mkdir()
    (tmp_path / "hard/a.jsonl").hardlink_to("data/a.jsonl")
    with pytest.raises(InputError, match=problem):
        check(source, output)


def test_results_may_lie_where_a_pattern_does_not_reach():
    check("data/*.jsonl", "data/new")
    assert [is_folder(name) for name in ("new", "a.b/", "a.csv", "-")] == [True, True, False, False]


def test_each_file_gets_its_own_rows_in_its_own_format(tmp_path):
    files = [("a.csv", 1), ("empty.parquet", 0), ("x/b.json.gz", 3), ("c.txt", 1)]
    batch, folder = pa.record_batch({"id": list("01234")}), OutputFolder("out")
    assert folder.write_divided(files, iter([batch[:2], batch[2:]])) == 5
    found = {name: read_table(f"out/{name}")["id"].to_pylist() for name in folder.results()}
    assert found == {
        "a.csv": ["0"],
        "empty.parquet": [],
        "x/b.json.gz": ["1", "2", "3"],
        "c.txt.jsonl": ["4"],
    }
    lines = gzip.decompress((tmp_path / "out/x/b.json.gz").read_bytes()).splitlines()
    assert json.loads(lines[0]) == {"id": "1"}


@pytest.mark.parametrize("names", [["../a.csv"], ["/a.csv"], ["a.txt", "a.txt.jsonl"]])
def test_a_name_can_neither_leave_the_folder_nor_be_used_twice(names):
    with pytest.raises(InputError, match="The output out "):
        OutputFolder("out").write_divided(
            [(name, 0) for name in names], iter([pa.record_batch({"id": ["a"]})])
        )


def test_a_folder_holds_one_models_results():
    for _ in range(2):
        OutputFolder("out").claim(SimpleNamespace(version="a", fpr=0.01))
    with pytest.raises(InputError, match="another model"):
        OutputFolder("out").claim(SimpleNamespace(version="b", fpr=0.01))


def test_only_an_outputs_own_drafts_are_removed(saved):
    own = saved(f"out/.a.csv.{'0' * 16}.mgtscore-part", "")
    below = saved(f"out/x/.b.csv.{'0' * 16}.mgtscore-part", "")
    with replacing("out/a.csv.gz") as other:
        remove_drafts(["out/a.csv"])
        assert (own.exists(), other.exists(), below.exists()) == (False, True, True)
    remove_drafts(["out/x/b.csv"])
    assert not below.exists()
