import numpy as np
import pyarrow as pa
import pytest

from mgtscore.errors import InputError
from mgtscore.metrics import compare, evaluate

TEXTS = 400


def corpus(seed=0, blind_in=None, texts=TEXTS):
    """Scores of one strength, with noise of their own, in four domains."""
    label, domain = np.arange(texts) % 2, np.arange(texts) // 2 % 4
    logit = np.random.default_rng(seed).normal(2 * label * (domain != blind_in) - 1)
    score = 1 / (1 + np.exp(-logit))
    return pa.table({"id": range(texts), "score": score, "label": label, "domain": domain})


def intervals(scores, **options):
    return evaluate(scores, intervals=True, resamples=200, **options)["intervals"]


def test_the_interval_of_auroc_has_delongs_width():
    scores = corpus()
    human, machine = scores["score"].to_numpy().reshape(-1, 2).T
    wins = machine[:, None] > human
    deviation = np.sqrt(sum(wins.mean(axis).var(ddof=1) / len(human) for axis in (0, 1)))
    expected = [wins.mean() - 1.96 * deviation, wins.mean() + 1.96 * deviation]
    assert intervals(scores)["figures"]["overall"]["auroc"] == pytest.approx(expected, abs=0.006)


def test_variants_of_a_text_are_no_new_evidence():
    copies = corpus().take(np.arange(TEXTS).repeat(9))
    alone = copies.set_column(0, "id", [range(len(copies))])
    grouped = alone.append_column("adv_source_id", copies["id"])
    results = [intervals(each) for each in (corpus(), grouped, alone)]
    once, together, apart = (each["figures"]["overall"]["auroc"] for each in results)
    assert (results[1]["unit"], results[1]["groups"]) == ("adv_source_id", TEXTS)
    assert together == once
    assert np.ptp(apart) < np.ptp(once) / 2


@pytest.mark.parametrize("columns", [["id", "score", "label"], ["score", "label"]])
def test_only_the_seed_moves_an_interval(columns):
    scores = corpus(texts=60).select(columns)
    assert intervals(scores) == intervals(scores[::-1]) != intervals(scores, seed=1)


def test_an_fpr_may_be_above_the_rate_on_other_texts():
    low, high = intervals(corpus(), by="label")["figures"]["by"]["label"]["0"]["fpr"]["0.05"]
    assert low < 0.05 < high


def test_flag_rates_have_intervals():
    scores = {"score": [0.1, 0.9] * 200}
    assert intervals(scores)["figures"]["flags"]["flag_rate"] == pytest.approx(
        [0.45, 0.55], abs=0.01
    )


def test_a_comparison_finds_the_slice_in_which_detectors_differ():
    weaker = corpus(1, blind_in=2, texts=1200).select(["id", "score"])[::-1]
    result = compare(corpus(texts=1200), weaker, resamples=200)
    assert result["better"] == "first"
    better = {e["value"]: e["better"] for e in result["slices"] if e["metric"] == "auroc"}
    assert better == {"0": None, "1": None, "2": "first", "3": None}


def test_equally_good_detectors_are_not_told_apart():
    assert compare(corpus(0), corpus(1), resamples=200)["better"] is None
    same = compare(corpus(), corpus(), resamples=100)
    assert {(e["difference"], e["better"]) for e in same["overall"] + same["slices"]} == {(0, None)}


def test_pairing_shows_a_gain_far_smaller_than_either_interval():
    scores = corpus()
    nudged = scores["score"].to_numpy() * 0.99 + 0.01 * scores["label"].to_numpy()
    auroc = compare(scores, scores.set_column(1, "score", [nudged]), resamples=200)["overall"][0]
    assert (auroc["metric"], auroc["better"]) == ("auroc", "second")
    assert abs(auroc["difference"]) < 0.01


def test_a_small_slice_is_not_certain_because_its_groups_agree():
    """Each of the slice's eight machine texts has one variant in ten that only the first finds."""
    label, number = np.arange(2000) >= 1000, np.arange(2000)
    is_small = label & (number < 1080)
    noise = np.random.default_rng(0).normal(0, 0.4, (2, 200)).repeat(10, axis=1) * ~is_small
    rows = {"id": range(2000), "label": label, "group": number // 10, "small": is_small}
    second = {"id": range(2000), "score": 3 * label * (number % 10 > 0) + noise[0]}
    result = compare(
        rows | {"score": 3 * label + noise[1]}, second, by="small", fpr=0.05, resamples=100
    )
    assert result["better"] == "first"
    assert {e["better"] for e in result["slices"] if e["value"] == "true"} == {None}


def test_a_comparison_is_on_the_shared_rows():
    truth = corpus().select(["id", "label"])
    result = compare(corpus()[:300], corpus(1)[50:], truth, resamples=100)
    assert result["rows"] == 250
    assert result["overall"][0]["second"] == evaluate(corpus(1)[50:300])["overall"]["auroc"]
    assert "Left out of the comparison: 150 rows that either lacks." in result["notes"]


def test_runs_of_labels_are_compared():
    truth = {"id": list(range(90)), "label": list("ABC") * 30}
    result = compare(truth | {"label": list("ABB") * 30}, truth, truth, resamples=100)
    better = {entry["metric"]: entry["better"] for entry in result["overall"]}
    assert better == dict.fromkeys(["accuracy", "macro_f1", "kappa"], "second")


def test_a_comparison_needs_labels():
    with pytest.raises(InputError, match="needs labels"):
        compare(corpus().drop_columns("label"), corpus())


@pytest.mark.parametrize("lacking", [0, 1])
def test_a_pair_that_one_detector_lacks_half_of_is_left_out_whole(lacking):
    truth = [{"id": str(n), "is_human": [n % 2 == 0, n % 2 == 1]} for n in range(20)]
    scores = [
        {"id": pair["id"], "part": f"text{number}", "score": 0.1 if is_human else 0.9}
        for pair in truth
        for number, is_human in enumerate(pair["is_human"], 1)
    ]
    result = compare(scores, scores[:lacking] + scores[lacking + 1 :], truth, resamples=100)
    assert result["rows"] == 38
    assert {entry["difference"] for entry in result["overall"]} == {0}
