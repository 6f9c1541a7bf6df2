import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from mgtscore.errors import InputError
from mgtscore.metrics import evaluate
from mgtscore.report import render_metrics

labelled = st.lists(
    st.tuples(st.sampled_from("ABC"), st.sampled_from(["A", "B", "C", "D", None])), min_size=1
)


@pytest.mark.filterwarnings("ignore::UserWarning", "ignore::RuntimeWarning")
@given(labelled)
def test_classes_agree_with_scikit_learn(rows):
    truth, predicted = map(list, zip(*rows, strict=True))
    result = evaluate({"label": truth, "prediction": predicted})["classes"]
    assert result == evaluate({"label": truth[::-1], "prediction": predicted[::-1]})["classes"]
    labels = sorted({*truth, *predicted} - {None})
    predicted = [label or "none" for label in predicted]
    for average in "macro", "weighted":
        expected = reference.precision_recall_fscore_support(
            truth, predicted, labels=labels, average=average, zero_division=0
        )
        figures = [result[f"{average}_{key}"] for key in ("precision", "recall", "f1")]
        assert figures == pytest.approx(expected[:3])
    assert result["accuracy"] == pytest.approx(reference.accuracy_score(truth, predicted))
    if len({*truth, *predicted}) > 1:
        assert result["kappa"] == pytest.approx(reference.cohen_kappa_score(truth, predicted))
    else:
        assert result["kappa"] is None
    confusion = reference.confusion_matrix(truth, predicted, labels=labels)
    assert (result["labels"], result["confusion"]) == (labels, confusion.tolist())


def test_scores_are_classes_at_a_threshold():
    scores = {"score": [0.2, 0.5, 0.7, 0.9, None], "label": [0, 1, 0, 1, 1]}
    classes = evaluate(scores)["classes"]
    assert (classes["confusion"], classes["unanswered"]) == ([[1, 1], [1, 1]], [0, 1])
    assert evaluate(scores, threshold=0.8)["classes"]["confusion"] == [[2, 0], [1, 1]]
    assert evaluate({"score": [-3, 4], "label": [0, 1]})["classes"] is None


def test_a_run_is_matched_by_id_and_in_any_spelling():
    run = {"id": [3, 2, 1], "label": ["Generated", "human", "AI"]}
    truth = {"id": [1, 2, 3, 4], "label": [1, 0, 0, 1], "domain": list("xxyy")}
    result = evaluate(run, truth, by="domain")
    assert result["classes"]["confusion"] == [[1, 1], [0, 1]]
    assert [own["accuracy"] for own in result["by"]["domain"].values()] == [1, 0]
    assert "No prediction for 1 row: counted as wrong." in result["notes"]
    assert "machine 2 0.500 0.500 0.500 0 1 1" in " ".join(render_metrics(result).split())


def test_numbered_classes_are_no_probabilities():
    labels = {"id": list("abc"), "label": [0, 1, 2]}
    assert evaluate(labels, labels)["classes"]["labels"] == ["0", "1", "2"]
    assert evaluate(labels | {"label": ["0.0", "1.0", "2.0"]}, labels)["classes"]["accuracy"] == 1


def alta(path, *documents):
    records = [
        {"id": number, "sent_and_label": [["A sentence.", label] for label in labels.split()]}
        for number, labels in enumerate(documents)
    ]
    path.write_text(json.dumps(records))
    return path


def test_sentences_count_one_by_one_and_are_resampled_by_document(tmp_path):
    truth = alta(tmp_path / "truth.json", "human machine machine", "human machine")
    answer = alta(tmp_path / "answer.json", "human machine human", "human machine")
    result = evaluate(answer, truth, intervals=True, resamples=100)
    assert (result["classes"]["accuracy"], result["classes"]["kappa"]) == (0.8, 8 / 13)
    assert result["intervals"]["groups"] == 2


def test_a_malformed_document_is_named():
    with pytest.raises(InputError, match=r"\[sentence, label\] pairs in document '7'"):
        evaluate({"id": [7], "sent_and_label": [["human"]]}, {"id": [7], "label": [0]})
