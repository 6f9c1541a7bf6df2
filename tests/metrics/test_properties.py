"""Random corpora, full of ties and gaps, against scikit-learn and the plain definitions."""

import json
import math
from functools import partial
from statistics import mean

import numpy as np
import pyarrow as pa
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import brier_score_loss, f1_score, roc_auc_score, roc_curve

from mgtscore.corpus.cells import as_json
from mgtscore.errors import InputError
from mgtscore.metrics import evaluate, official
from mgtscore.metrics.ranking import best_threshold


@st.composite
def corpora(draw):
    """NumPy draws the rows, as a 1% budget takes more of them than Hypothesis likes to."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    digits = draw(st.sampled_from([0, 1, 2, 16]))
    unscored = draw(st.sampled_from([0, 0.1]))
    domains = draw(st.sampled_from([["news"], ["news", "wiki", "poetry"]]))
    rows = []
    for number in range(draw(st.sampled_from([1, 3, 12, 90, 400]))):
        model = ["human", "human", "human", "gpt2", "mpt"][rng.integers(5)]
        score = rng.beta(1, 2) if model == "human" else rng.beta(2, 1)
        rows.append(
            {
                "id": f"d{number}",
                "score": None if rng.random() < unscored else round(score, digits),
                "model": model,
                "domain": domains[rng.integers(len(domains))],
                "attack": "none" if rng.random() < 0.7 else "homoglyph",
            }
        )
    return rows


def having(rows, **cells):
    return [row for row in rows if cells.items() <= row.items()]


def scores_of(rows):
    return [row["score"] for row in rows]


def flags_by(thresholds, rows, rate):
    limits = [thresholds[row["domain"]]["threshold"][rate] for row in rows]
    return [s >= t for s, t in zip(scores_of(rows), limits, strict=True) if t is not None]


def share(flags):
    return pytest.approx(mean(flags)) if flags else None


@given(corpora())
def test_pan_metrics_follow_their_definitions(rows):
    result = evaluate(pa.Table.from_pylist(rows))
    y = np.array([row["model"] != "human" for row in rows])
    p = np.array([0.5 if score is None else score for score in scores_of(rows)])
    if y.all() or not y.any():
        assert result["roc-auc"] is None
        assert result["mean"] is None
        return
    n, nu, nc = len(p), sum(p == 0.5), sum((p != 0.5) & ((p > 0.5) == y))
    tp, fp, fn = sum(y & (p > 0.5)), sum(~y & (p > 0.5)), sum(y & (p < 0.5))
    expected = {
        "roc-auc": roc_auc_score(y, p),
        "brier": 1 - brier_score_loss(y, p),
        "c@1": (nc + nu * nc / n) / n,
        "f1": f1_score(y, p > 0.5),
        "f05u": 1.25 * tp / (1.25 * tp + 0.25 * (fn + nu) + fp),
    }
    expected["mean"] = np.mean(list(expected.values()))
    assert {key: result[key] for key in expected} == pytest.approx(expected, abs=1e-12)


@given(corpora())
def test_every_slice_follows_raids_method(rows):
    result = evaluate(rows, by="attack")
    scored = [row for row in rows if row["score"] is not None]
    humans = having(scored, model="human")
    machines = [row for row in scored if row["model"] != "human"]

    flags = partial(flags_by, result["thresholds"])

    def check(figures, machines, humans):
        assert figures["machine"] == len(machines)
        if machines and humans:
            y = [1] * len(machines) + [0] * len(humans)
            assert figures["auroc"] == pytest.approx(roc_auc_score(y, scores_of(machines + humans)))
        else:
            assert figures["auroc"] is None
        assert figures["tpr"] == {rate: share(flags(machines, rate)) for rate in ("0.05", "0.01")}

    check(result["overall"], machines, humans)
    for name in {row["domain"] for row in rows}:
        check(result["by_domain"][name], having(machines, domain=name), having(humans, domain=name))
        clean = having(humans, domain=name, attack="none")
        for rate, achieved in result["thresholds"][name]["fpr"].items():
            assert achieved == share(flags(clean, rate))
            assert (achieved is None) == (not clean)
            if clean:  # Within the budget, which flagging the next human score would break.
                limit = result["thresholds"][name]["threshold"][rate]
                lower = math.nextafter(limit, -math.inf)
                assert achieved <= float(rate) < mean(s >= lower for s in scores_of(clean))
    for name in {row["attack"] for row in rows}:
        check(result["by_attack"][name], having(machines, attack=name), humans)
    for name in {row["model"] for row in rows} - {"human"}:
        check(result["by_generator"][name], having(machines, model=name), humans)
    for rate, achieved in result["fpr"].items():
        assert achieved == share(flags(having(humans, attack="none"), rate))
        attacked = having(humans, attack="homoglyph")
        assert result["attacked_fpr"][rate] == share(flags(attacked, rate))
    for name, own in result["by"]["attack"].items():
        check(own, having(machines, attack=name), own_humans := having(humans, attack=name))
        assert own["fpr"] == {rate: share(flags(own_humans, rate)) for rate in ("0.05", "0.01")}
        alone = evaluate(having(rows, attack=name))
        assert (own["brier"], own["mean"]) == (alone["brier"], alone["mean"])


tied_scores = st.lists(st.integers(-20, 20).map(float), min_size=1, max_size=120)


@given(tied_scores, tied_scores, st.sampled_from([0.01, 0.05, 0.29, 0.5]))
def test_the_threshold_is_the_best_point_of_the_roc_curve(human, machine, rate):
    y = [0] * len(human) + [1] * len(machine)
    fpr, tpr, _ = roc_curve(y, human + machine, drop_intermediate=False)
    threshold = best_threshold(np.sort(human), rate)
    assert np.mean(np.array(machine) >= threshold.score) == tpr[fpr <= rate].max()


def test_float_rounding_costs_no_false_positive():
    assert best_threshold(np.arange(100.0), 0.29).false_positives == 29


@given(corpora(), st.randoms(use_true_random=True))
def test_row_order_and_chunking_change_nothing(rows, random):
    expected = json.dumps(evaluate(pa.Table.from_pylist(rows)), allow_nan=False)
    shuffled = pa.Table.from_pylist(random.sample(rows, len(rows)))
    chunked = pa.Table.from_batches(shuffled.to_batches(max_chunksize=7))
    assert json.dumps(evaluate(chunked)) == expected
    truth = pa.Table.from_pylist(rows).drop_columns("score")
    assert json.dumps(evaluate(chunked.select(["id", "score"]), truth)) == expected


@settings(max_examples=30)
@given(corpora(), st.sampled_from([7, 50, 999]), st.sampled_from([2, 60, 999]), st.booleans())
def test_batches_give_the_whole_tables_figures(rows, batch_rows, distinct_ids, has_parts):
    for number, row in enumerate(rows):
        row["id"] = f"d{number % distinct_ids}"
        row["verdict"] = None if row["score"] is None else ["human", "machine"][row["score"] > 0.5]
        row |= {"part": [None, "", "text2"][number % 3]} if has_parts else {}
    table = pa.Table.from_pylist(rows)
    assert evaluate(lambda: table.to_batches(batch_rows)) == evaluate(table)


def test_kept_labels_of_mixed_types_are_still_labels():
    batch = pa.record_batch({"id": ["a", "b"], "score": [0.1, 0.9], "label": as_json(["human", 1])})
    assert evaluate(lambda: [batch])["roc-auc"] == 1


@settings(max_examples=30)
@given(corpora(), st.randoms(use_true_random=True))
def test_every_official_slice_follows_its_definition_in_any_order(rows, random):
    # Sums of these are exact, so that the search starts from one mean in any order.
    rows = [row | {"score": round(row["score"] * 256) / 256} for row in rows if row["score"]]
    try:
        result = official(rows)
    except InputError:
        clean = {row["domain"] for row in having(rows, model="human", attack="none")}
        assert not rows or clean != {row["domain"] for row in rows}
        return
    for entry in result["scores"]:
        cells = {key: entry[key] for key in ("domain", "attack", "model") if entry[key] != "all"}
        machines = [row for row in having(rows, **cells) if row["model"] != "human"]
        humans = [r for r in having(rows, model="human") if entry["domain"] in (r["domain"], "all")]
        wins = np.sign(np.subtract.outer(scores_of(machines), scores_of(humans)))
        assert entry["auroc"] == pytest.approx((wins.mean() + 1) / 2)
        for rate, limits in result["thresholds"].items():
            tp = sum(row["score"] >= limits[row["domain"]] for row in machines)
            hits = {"tp": tp, "fn": len(machines) - tp, "accuracy": tp / len(machines)}
            is_over = max(result["fpr"][rate].values()) - float(rate) > 0.0005
            assert entry["accuracy"][rate] == hits or (is_over and not entry["accuracy"][rate])
    shuffled = official(random.sample(rows, len(rows)))
    assert sorted(map(str, shuffled["scores"])) == sorted(map(str, result["scores"]))
    assert shuffled["thresholds"] == result["thresholds"]
