import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from mgtscore.corpus import read_table
from mgtscore.errors import InputError
from mgtscore.metrics import PAN_KEYS, evaluate, official
from mgtscore.metrics.official_results import _area
from mgtscore.metrics.raid_search import search_threshold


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
    expected = json.loads((golden / "raid-expected.json").read_text())
    table = read_table(golden / "raid-scores.csv")
    result = evaluate(table)

    def official_slice(**chosen):
        names = ("domain", "attack", "model", "decoding", "repetition_penalty")
        wanted = dict.fromkeys(names, "all") | chosen
        return next(entry for entry in expected["scores"] if wanted.items() <= entry.items())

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
            assert threshold <= expected["thresholds"][rate][domain]
            assert ours["fpr"][rate] == pytest.approx(expected["fpr"][rate][domain])
    assert result["notes"] == []


def leaves(value, path=()):
    """In their order, which is part of the result."""
    if not isinstance(value, dict | list):
        return [(path, value)]
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return [leaf for key, each in items for leaf in leaves(each, (*path, key))]


def test_the_leaderboards_object_is_reproduced(golden):
    expected = leaves(json.loads((golden / "raid-expected.json").read_text()))
    result = leaves(official(golden / "raid-scores.csv"))
    assert [path for path, _ in result] == [path for path, _ in expected]
    assert dict(result) == pytest.approx(dict(expected), abs=1e-9)


@pytest.mark.parametrize("year", [2024, 2025])
def test_pans_object_is_reproduced(golden, year):
    result = official(golden / f"pan{year}-answers.jsonl", golden / f"pan{year}-truth.jsonl")
    assert json.dumps(result) == (golden / f"pan{year}-expected.json").read_text().strip()


def raid(**human_scores):
    """Two machine rows in each domain, beside its humans."""
    rows = []
    for domain, scores in human_scores.items():
        common = {"domain": domain, "attack": "none", "decoding": None, "repetition_penalty": None}
        rows += [common | {"model": "human", "score": score} for score in scores]
        common |= {"decoding": "greedy", "repetition_penalty": "no", "score": 0.999}
        rows += [common | {"model": model} for model in ("mpt", "gpt2")]
    return rows


SPREAD = [n / 250 for n in range(200)]


def values(result, column):
    return list(dict.fromkeys(entry[column] for entry in result["scores"]))


def test_a_rate_out_of_reach_is_null_for_its_domain_and_for_all(caplog):
    result = official(raid(tied=[0.0] * 194 + [1.0] * 6, fine=SPREAD))
    nulls = {(e["domain"], r) for e in result["scores"] for r, a in e["accuracy"].items() if not a}
    assert nulls == {("tied", "0.01"), ("all", "0.01")}
    assert result["fpr"]["0.05"]["tied"] == pytest.approx(0.03)
    assert "can't get down to 1% FPR in domain 'tied'" in caplog.text
    assert "ends below 5% FPR in domain 'tied'" in caplog.text


def test_a_domain_without_machine_rows_makes_nothing_null():
    only_humans = raid(tied=[0.0, 1.0])[:2]
    result = official(raid(fine=SPREAD) + only_humans)
    assert all(all(entry["accuracy"].values()) for entry in result["scores"])
    assert list(result["thresholds"]["0.05"]) == ["fine", "tied"]


def test_a_missing_human_score_drops_its_domain_and_all(caplog):
    assert values(official(raid(a=SPREAD, b=[*SPREAD, None])), "domain") == ["a"]
    assert "drops every slice of domain 'b'" in caplog.text


def test_a_missing_machine_score_drops_the_slices_that_hold_it(caplog):
    rows = raid(a=SPREAD)
    rows[-1]["score"] = float("nan")
    assert values(official(rows), "model") == ["mpt"]
    assert "No score for 1 machine row" in caplog.text


def test_an_empty_decoding_is_in_no_slice_of_its_own():
    rows = raid(a=SPREAD)
    rows[-1]["decoding"] = None
    result = official(rows)
    assert values(result, "decoding") == ["greedy", "all"]
    assert result["scores"][-1]["accuracy"]["0.05"]["tp"] == 2


def test_attacked_humans_count_for_auroc_and_only_the_default_shows_their_fpr():
    rows = raid(a=SPREAD)
    rows += [rows[0] | {"attack": "homoglyph", "score": 1.0}] * 200
    overall = official(rows)["scores"][-1]
    assert (overall["auroc"], overall["accuracy"]["0.01"]["accuracy"]) == (0.5, 1)
    always = {"0.05": 1, "0.01": 1}
    assert evaluate(rows)["fpr_by_attack"] == {"homoglyph": {"human": 200, "fpr": always}}


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        (raid(a=SPREAD, b=[]), "No unattacked human row has a score in domain 'b'"),
        (raid(all=SPREAD), "holds 'all'"),
        ([{"score": 0.5}], "need scores, and labels"),
        ([{"score": 7, "label": 1}], "need probabilities"),
    ],
)
def test_what_the_evaluators_cant_do_is_refused(rows, cause):
    with pytest.raises(InputError, match=cause):
        official(rows)


def test_the_search_fails_where_no_probe_flags_a_row():
    assert search_threshold(np.full(3, 0.1), sum([0.1] * 3) / 3, 0.05) is None


def test_flipped_scores_are_pointed_out(caplog):
    official([row | {"score": 1 - row["score"]} for row in raid(a=SPREAD)])
    assert "look flipped" in caplog.text


def test_pan_clips_answers_and_counts_an_undefined_figure_as_zero():
    answers, truth = {"id": [1, 2], "label": [1.5, 0.5]}, {"id": [1, 2], "label": [1, 1]}
    five = {"roc-auc": None, "brier": 0.875, "c@1": 0.75, "f1": 0.667, "f05u": 0.833}
    assert official(answers, truth) == five | {"mean": 0.625, "confusion": [[0, 0], [0, 2]]}


@given(st.lists(st.tuples(st.integers(0, 20), st.booleans()), max_size=60))
def test_pans_area_has_scikit_learns_last_bit(cases):
    score, label = map(np.array, zip(*cases, (3, True), (5, False), strict=True))
    assert _area(score / 20, label) == roc_auc_score(label, score / 20)
