import pyarrow as pa
import pytest

from mgtscore.errors import InputError
from mgtscore.metrics import PAN_KEYS, evaluate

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
