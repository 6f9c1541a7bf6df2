import csv
import json
import subprocess
import sys

import pytest

from mgtscore.metrics.pair_rules import DEFAULT_RULE, RULES
from mgtscore_cli.evaluate import evaluate


def words(result):
    return " ".join(result.stdout.split())


def test_tables_go_to_stdout(run, golden):
    files = golden / "pan2025-answers.jsonl", "--truth", golden / "pan2025-truth.jsonl"
    for result in run("evaluate", *files), run("evaluate", *files, "--official"):
        assert "0.873 0.851 0.799 0.783 0.785 0.818" in words(result)
        assert result.stderr == ""


def test_raid_predictions_with_truth_equal_labelled_scores(run, golden, tmp_path):
    labelled = golden / "raid-scores.csv"
    rows = csv.DictReader(labelled.read_text().splitlines())
    predictions = tmp_path / "predictions.json"
    predictions.write_text(
        json.dumps([{"id": row["id"], "score": float(row["score"])} for row in rows][::-1])
    )
    for mode in ["--json"], ["--json", "--official"]:
        joined = run("evaluate", predictions, "--truth", labelled, *mode)
        assert joined.stdout == run("evaluate", labelled, *mode).stdout
    assert len(json.loads(joined.stdout)["scores"]) == 288


def test_the_leaderboards_table(run, golden):
    overall = json.loads((golden / "raid-expected.json").read_text())["scores"][-1]
    at_5, at_1 = (each["accuracy"] for each in overall["accuracy"].values())
    result = run("evaluate", golden / "raid-scores.csv", "--official")
    assert f"Overall {overall['auroc']:.4f} {at_5:.2%} {at_1:.2%} By domain news" in words(result)


def test_any_rates_and_columns(run, golden):
    options = "--fpr", "0.1,0.025", "--fpr", "0.2", "--by", "Decoding"
    result = json.loads(run("evaluate", golden / "raid-scores.csv", *options, "--json").stdout)
    assert result["fpr"] == {"0.1": 0.1, "0.025": 0.025, "0.2": 0.2}
    assert list(result["by"]["decoding"]) == ["greedy", "sampling", "unknown"]
    assert "TPR at 2.5% FPR" in run("evaluate", golden / "raid-scores.csv", *options).stdout


def test_variants_get_the_table_of_quartiles(run, tmp_path):
    for name, p in ("a", 1), ("b", 0), ("c", 0.5):
        (tmp_path / f"{name}.csv").write_text(f"id,label\nx,{p}\ny,{1 - p}\n")
    (tmp_path / "truth.csv").write_text("id,label\nx,1\ny,0\n")
    result = run("evaluate", "a.csv", "b.csv", "c.csv", "--truth", "truth.csv")
    assert "over 3 variants 0.000 0.125 0.250 0.625 1.000" in words(result)
    assert "b.csv is below 0.5" in words(result)


def test_a_comparison_and_intervals_are_printed(run, golden, tmp_path):
    (tmp_path / "blind.csv").write_text("id,score\n" + "".join(f"c{n},0.5\n" for n in range(200)))
    files = golden / "pan2025-answers.jsonl", "--truth", golden / "pan2025-truth.jsonl"
    compared = run("evaluate", *files, "--against", "blind.csv", "--resamples", 100)
    assert compared.stdout.startswith("The first detector is better, on 195 rows.")
    result = run("evaluate", *files, "--intervals", "--resamples", 100)
    assert "100 resamples of 200 groups (by id)" in result.stdout
    assert "[0.8" in result.stdout


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--truth", "absent.csv"], "absent.csv"),
        (["--fpr", "5"], "between 0 and 1"),
        (["--fpr", "nan"], "between 0 and 1"),
        (["--fpr", "few"], "not a valid float"),
        (["--by", "grade"], "column 'grade'"),
        (["--intervals", "--group", "author"], "column 'author'"),
        (["--official", "--intervals"], "official results have no"),
        (["--texts", "a.csv"], "--html too"),
        (["--html", "absent/page.html"], "doesn't exist"),
        (["--truth", "a.csv", "--truth", "b.csv"], "one for each"),
    ],
)
def test_bad_options_name_their_cause(run, golden, options, cause):
    result = run("evaluate", golden / "raid-scores.csv", *options, code=2)
    assert cause in result.stderr
    assert result.stdout == ""


def test_the_command_offers_every_rule():
    (option,) = (each for each in evaluate.params if each.name == "rule")
    assert (list(option.type.choices), option.default) == (list(RULES), DEFAULT_RULE)


def loaded_by(code, *arguments):
    code = f"import sys\n{code}\nprint(*sys.modules, file=sys.stderr)"
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return set(subprocess.run(command, text=True, capture_output=True, check=True).stderr.split())


def test_help_loads_nothing_heavy():
    assert not {"numpy", "pyarrow", "rich", "matplotlib"} & loaded_by("import mgtscore_cli.main")


def test_the_base_install_will_do(golden, tmp_path):
    modules = loaded_by(
        "import mgtscore.export, mgtscore.report, mgtscore_cli.main\n"
        "assert not {'matplotlib', 'jinja2'} & set(sys.modules)\n"
        "mgtscore.report.write_report(*sys.argv[1:])",
        *(tmp_path / "page.html", golden / "raid-scores.csv"),
    )
    assert not {"ray", "torch", "sklearn", "scipy", "grpc", "tokenizers"} & modules
