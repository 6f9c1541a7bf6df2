import csv
import json
import subprocess
import sys

from click.testing import CliRunner

from mgtscore.errors import InputError
from mgtscore_cli.evaluate import evaluate


def run(*arguments):
    return CliRunner().invoke(evaluate, [str(argument) for argument in arguments])


def test_tables_go_to_stdout(golden):
    result = run(golden / "pan2025-answers.jsonl", "--truth", golden / "pan2025-truth.jsonl")
    assert result.exit_code == 0
    assert "0.873 0.851 0.799 0.783 0.785 0.818" in " ".join(result.stdout.split())
    assert result.stderr == ""


def test_raid_predictions_with_truth_equal_labelled_scores(golden, tmp_path):
    labelled = golden / "raid-scores.csv"
    rows = csv.DictReader(labelled.read_text().splitlines())
    predictions = tmp_path / "predictions.json"
    predictions.write_text(
        json.dumps([{"id": row["id"], "score": float(row["score"])} for row in rows][::-1])
    )
    result = json.loads(run(predictions, "--truth", labelled, "--json").stdout)
    assert result["rows"]["scored"] == 2880
    assert result == json.loads(run(labelled, "--json").stdout)


def test_a_missing_file_is_an_input_error(tmp_path):
    result = run(tmp_path / "absent.csv")
    assert isinstance(result.exception, InputError)
    assert "absent.csv" in str(result.exception)
    assert result.stdout == ""


def test_help_loads_nothing_heavy():
    code = "import sys, mgtscore_cli.evaluate; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pyarrow", "rich"} & set(modules)
