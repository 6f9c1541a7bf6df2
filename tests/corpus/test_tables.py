import csv
import json
import os

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from mgtscore.corpus import Corpus, check_output, read_table, write_batches, write_table
from mgtscore.corpus.cells import as_json
from mgtscore.errors import InputError
from mgtscore.metrics import evaluate

SUFFIXES = ["parquet", "csv", "tsv.gz", "jsonl", "jsonl.zst"]
FORMULAS = ["=1+1", "+1", "-1+1", "@x", "\t=1", "\r=1"]
IDS = [*FORMULAS, "'=1", "''=1", "'tis", "-1", "'-1", "007", "NA", 'a,"b"\n=c']
BATCH = pa.record_batch({"id": ["a"], "score": [0.5]})


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_ids_and_scores_come_back_exactly(tmp_path, suffix):
    scores = [5e-324, 1 - 2**-53, 0.0, 1.0, None, *np.random.default_rng(0).random(len(IDS) - 5)]
    batch = pa.record_batch({"id": IDS, "score": scores, "model": pa.nulls(len(IDS))})
    path = tmp_path / f"out.{suffix}"
    assert write_table(path, batch.schema, [batch[:3], batch[3:]]) == len(IDS)
    table = read_table(path)
    assert table["id"].to_pylist() == IDS
    assert table["score"].cast(pa.float64()).to_pylist() == scores
    assert table["model"].null_count == len(IDS)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_no_rows_still_make_a_file(tmp_path, suffix):
    assert write_table(tmp_path / f"out.{suffix}", BATCH.schema, []) == 0
    assert read_table(tmp_path / f"out.{suffix}").num_rows == 0


def test_a_spreadsheet_sees_no_formula_and_nested_cells_as_json(tmp_path):
    batch = pa.record_batch({"id": FORMULAS, "spans": [[{"end": 3}]] * len(FORMULAS)})
    write_table(tmp_path / "out.csv", batch.schema, [batch])
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.reader(file))[1:] == [[f"'{cell}", '[{"end": 3}]'] for cell in FORMULAS]


def test_kept_cells_and_column_names_are_guarded_too(tmp_path):
    columns = {
        "=name": pa.array(["=1"], pa.large_string()),
        "label": as_json(["@x"]),
        "bytes": [b"+1"],
        "number": [-1.5],
    }
    write_batches(tmp_path / "out.csv", iter([pa.record_batch(columns)]))
    with (tmp_path / "out.csv").open(newline="") as file:
        assert list(csv.reader(file)) == [
            ["'=name", "label", "bytes", "number"],
            ["'=1", "'@x", "'+1", "-1.5"],
        ]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_results_join_back_to_the_truth_that_was_scored(tmp_path, suffix):
    truth, out = tmp_path / "truth.csv", tmp_path / f"out.{suffix}"
    with truth.open("w", newline="") as file:
        rows = ([name, "a", at % 2, "=1+1"] for at, name in enumerate(IDS))
        csv.writer(file).writerows([["id", "text", "label", "domain"], *rows])
    (batch,) = Corpus([truth])
    write_batches(out, iter([batch.append_column("score", batch["label"].cast(pa.float64()))]))
    for figures in evaluate(read_table(out), read_table(truth)), evaluate(read_table(out)):
        assert (figures["rows"]["scored"], figures["roc-auc"]) == (len(IDS), 1)
        assert list(figures["by_domain"]) == ["=1+1"]


def test_parquet_keeps_metadata_and_joins_small_batches(tmp_path):
    path = tmp_path / "out.parquet"
    write_table(path, BATCH.schema.with_metadata({"model": "m"}), [BATCH] * 200)
    assert pq.read_metadata(path).num_row_groups == 1
    assert read_table(path, ["score"]).schema.metadata == {b"model": b"m"}


def test_a_dash_writes_json_lines_to_stdout(capsys):
    batch = pa.record_batch({"id": ["é", "b"], "score": [0.25, float("nan")]})
    assert write_table("-", batch.schema, [batch]) == 2
    lines = capsys.readouterr().out.splitlines()
    assert list(map(json.loads, lines)) == [{"id": "é", "score": 0.25}, {"id": "b", "score": None}]


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_interrupted_write_leaves_the_old_file(saved, tmp_path, suffix):
    def interrupted():
        yield BATCH
        raise KeyboardInterrupt

    path = saved(f"out.{suffix}", "old")
    with pytest.raises(KeyboardInterrupt):
        write_table(path, BATCH.schema, interrupted())
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


def test_permissions_are_ordinary_or_the_replaced_files(saved, tmp_path):
    ordinary, path = saved("ordinary", ""), tmp_path / "out.csv"
    write_table(path, BATCH.schema, [BATCH])
    assert path.stat().st_mode == ordinary.stat().st_mode
    path.chmod(0o600)
    write_table(path, BATCH.schema, [BATCH])
    assert path.stat().st_mode & 0o777 == 0o600


def test_check_output(saved, tmp_path):
    source = saved("in.csv", "text\na\n")
    (tmp_path / "link.csv").symlink_to(source)
    (tmp_path / "folder.csv").mkdir()
    for name, problem in [
        ("out.xlsx", "no format"),
        ("out.txt", "no format"),
        ("absent/out.csv", "doesn't exist"),
        ("folder.csv", "isn't a file"),
        ("in.csv", "one of the inputs"),
        ("absent/../in.csv", "one of the inputs"),
        ("link.csv", "one of the inputs"),
    ]:
        for inputs in ([str(source)], [source.as_uri()]):
            with pytest.raises(InputError, match=problem):
                check_output(tmp_path / name, inputs)
    check_output(saved("earlier.csv", ""), [str(source)])
    check_output("-", [str(source)])


@pytest.mark.skipif(os.geteuid() == 0, reason="Root may write anywhere.")
def test_an_unwritable_folder_is_refused(tmp_path):
    (tmp_path / "locked").mkdir(mode=0o500)
    with pytest.raises(InputError, match="isn't writable"):
        check_output(tmp_path / "locked/out.csv", [])


def test_read_table_gives_the_asked_columns_that_exist(saved):
    path = saved("truth.csv", "Truth\n ID ;Label;note\n007;1;x\n8;;y\n")
    table = read_table(path, {"id", "label", "absent"})
    assert table.to_pydict() == {"id": ["007", "8"], "label": ["1", None]}


def test_read_table_keeps_pan_truth_nested(saved):
    path = saved("truth.jsonl", '{"id": 1, "is_human": [true, false]}\n')
    assert read_table(path).to_pylist() == [{"id": "1", "is_human": [True, False]}]


def test_read_table_finds_one_type_for_a_column(saved, tmp_path):
    saved("1.jsonl", '{"score": 1}\n{"other": 1}')
    saved("2.jsonl", '{"score": 0.5}')
    saved("3.jsonl", '{"other": 1}')
    assert read_table(tmp_path, ["score"])["score"].to_pylist() == [1.0, None, 0.5, None]
    saved("4.jsonl", '{"score": "high"}')
    assert read_table(tmp_path)["score"].to_pylist() == ["1", None, "0.5", None, "high"]


def test_read_table_refuses_a_malformed_line(saved):
    with pytest.raises(InputError, match=r"truth\.jsonl: Line 2 is malformed"):
        read_table(saved("truth.jsonl", '{"id": 1}\n{"id": '))
