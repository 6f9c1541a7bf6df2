import numpy as np
import pyarrow as pa
import pytest

from mgtscore.errors import InputError
from mgtscore.metrics import PAN_KEYS, evaluate, pair_answers

FIRST_HUMAN, SECOND_HUMAN = [True, False], [False, True]


def scored_pairs(**pairs):
    return pa.Table.from_pylist(
        [
            {"id": pair, "part": f"text{number}", "score": score}
            for pair, scores in pairs.items()
            for number, score in enumerate(scores, start=1)
        ][::-1]
    )


def truth(**pairs):
    return pa.table({"id": list(pairs), "is_human": list(pairs.values())})


def test_scored_pairs_equal_the_answers_of_the_comparative_rule():
    labels = truth(
        a=SECOND_HUMAN, b=FIRST_HUMAN, c=FIRST_HUMAN, d=SECOND_HUMAN, e=FIRST_HUMAN, f=SECOND_HUMAN
    )
    scores = scored_pairs(
        a=[0.9, 0.2], b=[0.4, 0.7], c=[0.8, 0.6], d=[0.9999, 0.9991], e=[0.1, None], f=[0.9]
    )
    answers = pa.table({"id": list("abcd"), "is_human": [0.9, 0.2, 0.7, 0.5]})

    result, expected = evaluate(scores, labels, rule="comparative"), evaluate(answers, labels)

    for key in PAN_KEYS:
        assert result[key] == pytest.approx(expected[key])
    assert result["pan"] == {"unit": "pair", "cases": 6, "non_answers": 3, "rule": "comparative"}
    assert any("no answer for 3 pairs" in note for note in result["notes"])


def test_the_other_figures_judge_each_text_alone():
    result = evaluate(
        scored_pairs(a=[0.9, 0.8], b=[0.1, 0.2]), truth(a=SECOND_HUMAN, b=FIRST_HUMAN)
    )
    assert result["roc-auc"] == 1
    assert result["overall"]["auroc"] == 0.75
    assert result["rows"]["human"] == result["rows"]["machine"] == 2


@pytest.mark.parametrize("is_human", [True, "yes", [True], [True, None], [True, False, True], None])
def test_malformed_truth_is_refused(is_human):
    with pytest.raises(InputError, match="two booleans"):
        evaluate(scored_pairs(a=[0.9, 0.1]), truth(a=is_human))


def test_a_pair_needs_one_text_of_each_kind():
    with pytest.raises(InputError, match="pair 'b' have the same label"):
        evaluate(scored_pairs(a=[0.9, 0.1]), truth(a=FIRST_HUMAN, b=[True, True]))


def test_one_score_for_a_pair_is_not_guessed_at():
    with pytest.raises(InputError, match="no `part` column"):
        evaluate(pa.table({"id": ["a"], "score": [0.9]}), truth(a=FIRST_HUMAN))


@pytest.mark.parametrize(
    ("rule", "answers"),
    [
        ("odds", [36 / 37, 0.2, 0.5, 0.5]),
        ("comparative", [0.9, 0.1, 0.5, 0.5]),
        ("deberta", [0.8, 0.2, 0.3, 0.5]),
    ],
)
def test_each_rule(rule, answers):
    first, second = [0.9, 0.2, 0.7, np.nan], [0.2, 0.5, 0.7, 0.1]
    assert pair_answers(first, second, rule) == pytest.approx(answers)


def test_the_default_rule_tells_saturated_scores_apart():
    first, second = [1, 1 - 1e-12, 1e-300, 1], [1 - 1e-15, 1 - 1e-9, 0, 0]
    assert (pair_answers(first, second) > 0.9).all()
    assert pair_answers(second, first) == pytest.approx(1 - pair_answers(first, second))
    assert pair_answers([0, 1], [0, 1]).tolist() == [0.5, 0.5]


@pytest.mark.parametrize("prior_logit", [0, 3])
def test_the_default_rule_is_calibrated_whatever_the_detectors_prior(prior_logit):
    random = np.random.default_rng(0)
    first_is_machine = random.random(100_000) < 0.5
    # Between unit normals at -0.5 and 0.5, the value itself is the log likelihood ratio.
    evidence = random.normal([first_is_machine - 0.5, 0.5 - first_is_machine])
    answers = pair_answers(*(1 / (1 + np.exp(-evidence - prior_logit))))
    for tenth in range(10):
        own = (answers * 10).astype(int) == tenth
        assert first_is_machine[own].mean() == pytest.approx(answers[own].mean(), abs=0.02)


def test_variants_in_one_truth_get_their_own_figures():
    labels = truth(a=SECOND_HUMAN, b=FIRST_HUMAN, c=SECOND_HUMAN, d=FIRST_HUMAN)
    labels = labels.append_column("variant", [["easy", "easy", "hard", "hard"]])
    scores = scored_pairs(a=[1, 0], b=[0, 1], c=[0, 1], d=[1, 0])
    result = evaluate(scores, labels, by="variant")
    assert [own["mean"] for own in result["by"]["variant"].values()] == [1, 0]
    assert list(result["spread"]["variant"].values()) == [0, 0.25, 0.5, 0.75, 1]
