import json

import pytest

from mgtscore.corpus import read_table
from mgtscore.metrics import PAN_KEYS, evaluate


@pytest.mark.parametrize(("year", "missing"), [(2024, 8), (2025, 5)])
def test_pan_answer_files_give_the_official_digits(golden, year, missing):
    expected = json.loads((golden / f"pan{year}-expected.json").read_text())
    result = evaluate(
        read_table(golden / f"pan{year}-answers.jsonl"),
        read_table(golden / f"pan{year}-truth.jsonl"),
    )
    for key in PAN_KEYS:
        assert round(result[key], 3) == expected[key]
    assert result["rows"]["without_score"] == missing


def test_raid_slices_match_the_leaderboard(golden):
    official = json.loads((golden / "raid-expected.json").read_text())
    table = read_table(golden / "raid-scores.csv")
    result = evaluate(table)

    def official_slice(**chosen):
        names = ("domain", "attack", "model", "decoding", "repetition_penalty")
        wanted = dict.fromkeys(names, "all") | chosen
        return next(entry for entry in official["scores"] if wanted.items() <= entry.items())

    twins = [(result["overall"], official_slice())]
    for kind, column in ("domain", "domain"), ("attack", "attack"), ("generator", "model"):
        for name, ours in result[f"by_{kind}"].items():
            twins.append((ours, official_slice(**{column: name})))
    assert len(twins) == 1 + 3 + 3 + 2

    for ours, theirs in twins:
        assert ours["auroc"] == pytest.approx(theirs["auroc"], abs=1e-9)
        for rate, counts in theirs["accuracy"].items():
            assert ours["machine"] == counts["tp"] + counts["fn"]
            # The leaderboard stops anywhere between two human scores; we take the lowest point.
            assert counts["accuracy"] <= ours["tpr"][rate] < counts["accuracy"] + 0.1
    for domain, ours in result["thresholds"].items():
        for rate, threshold in ours["threshold"].items():
            assert threshold <= official["thresholds"][rate][domain]
            assert ours["fpr"][rate] == pytest.approx(official["fpr"][rate][domain])
    assert result["notes"] == []
