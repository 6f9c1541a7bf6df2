import json

import pytest

from mgtscore.errors import InputError
from mgtscore.export import write_alta, write_autextification, write_pan, write_raid
from mgtscore.metrics import evaluate

METADATA = {"detector_name": "Mine", "contact_info": "me@example.org"}
SCORES = {"id": ["c", "a", "z", "b"], "score": [0.25, 0.75, 0.5, None]}
ASKED = {"id": ["a", "b", "c", "d"]}


def lines(path):
    return list(map(json.loads, path.read_text().splitlines()))


def test_raid_refuses_gaps_unless_they_are_filled(tmp_path):
    folder = tmp_path / "mine"
    with pytest.raises(InputError, match=r"No score for 2 rows \(such as 'b'\).*--fill"):
        write_raid(SCORES, ASKED, folder, METADATA)
    assert not folder.exists()
    written = write_raid(SCORES, ASKED, folder, METADATA | {"date_released": "2025-03-01"}, fill=0)
    expected = [{"id": i, "score": s} for i, s in zip("abcd", [0.75, 0, 0.25, 0], strict=True)]
    assert json.loads((folder / "predictions.json").read_text()) == expected
    metadata = json.loads((folder / "metadata.json").read_text())
    assert metadata == METADATA | {"date_released": "2025-03-01"}
    assert "1 row (such as 'z'), which the task didn't ask for" in written.notes[0]
    assert "filled with 0" in written.notes[1]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"metadata": METADATA | {"licence": "MIT"}}, "unknown field `licence`"),
        ({"metadata": METADATA | {"date_released": "1/2/2025"}}, "date_released"),
        ({"metadata": METADATA | {"contact_info": " "}}, "contact_info"),
        ({"fill": float("nan")}, "no score to fill in"),
        ({"asked": {"id": ["a", "a"]}}, "Duplicate ids in the task's file"),
        ({"asked": {"id": ["x"]}}, "no id in common"),
        ({"scores": {"id": ["a", "a"], "score": [0, 1]}}, "Duplicate ids in the scores"),
        ({"scores": ASKED}, "no `score` column"),
    ],
)
def test_an_invalid_submission_is_not_written(tmp_path, change, cause):
    given = {"scores": SCORES, "asked": ASKED, "metadata": METADATA, "fill": 0} | change
    with pytest.raises(InputError, match=cause):
        write_raid(folder=tmp_path, **given)
    assert not list(tmp_path.iterdir())


def test_pan_answers_every_id_in_its_own_type(tmp_path):
    (asked := tmp_path / "in.jsonl").write_text('{"id": 2, "text": "b"}\n{"id": 1, "text": "a"}\n')
    write_pan({"id": ["1"], "score": [0.9]}, asked, out := tmp_path / "out.jsonl")
    assert lines(out) == [{"id": 2, "label": 0.5}, {"id": 1, "label": 0.9}]
    with pytest.raises(InputError, match="one of the inputs"):
        write_pan({"id": ["1"], "score": [0.9]}, asked, asked)
    with pytest.raises(InputError, match="outside 0 to 1"):
        write_pan({"id": ["1"], "score": [9]}, asked, out)


def test_a_pair_that_lacks_a_score_is_a_non_answer(tmp_path):
    asked = {"id": ["a", "b"], "text1": ["", ""], "text2": ["", ""]}
    scores = {"id": list("aab"), "part": ["text2", "text1", "text1"], "score": [0.2, 0.9, 0.9]}
    write_pan(scores, asked, out := tmp_path / "out.jsonl", rule="comparative")
    assert lines(out) == [{"id": "a", "is_human": 0.9}, {"id": "b", "is_human": 0.5}]
    with pytest.raises(InputError, match="no `part` column"):
        write_pan(SCORES, asked, out)


def test_autextification_runs_for_both_subtasks(tmp_path):
    out = tmp_path / "run1.tsv"
    with pytest.raises(InputError, match="no non-answer"):
        write_autextification(SCORES, ASKED, out)
    write_autextification(SCORES, ASKED, out, fill="human")
    assert out.read_text() == "id\tlabel\na\tgenerated\nb\thuman\nc\thuman\nd\thuman\n"
    write_autextification(ASKED | {"prediction": list("AbFA")}, ASKED, out)
    assert evaluate(out, ASKED | {"label": list("ABFF")})["classes"]["accuracy"] == 0.75
    with pytest.raises(InputError, match="no label 'G'"):
        write_autextification(ASKED | {"prediction": list("ABGA")}, ASKED, out)
    attributed = {"prediction": ["gpt", "llama", "human", "gpt"], "score": [0.9, 0.8, 0.1, 0.4]}
    write_autextification(ASKED | attributed, ASKED, out)
    assert out.read_text() == "id\tlabel\na\tgenerated\nb\tgenerated\nc\thuman\nd\thuman\n"


def test_alta_goes_from_documents_to_sentences_and_back(run, tmp_path):
    documents = [{"id": 7, "sent": ["One.", "Two ü."]}, {"id": 3, "sent": ["Three."]}]
    (tmp_path / "test.json").write_text(json.dumps(documents))
    run("export", "sentences", "test.json", "-o", "sentences.jsonl")
    sentences = lines(tmp_path / "sentences.jsonl")
    assert sentences[1] == {"id": 7, "part": 2, "text": "Two ü."}
    scores = [row | {"score": s} for row, s in zip(sentences, [0.1, 0.7, 0.9], strict=True)]
    (tmp_path / "scores.json").write_text(json.dumps(scores[::-1]))
    run("export", "alta", "scores.json", "--ids", "test.json", "-o", "answer.json")
    assert json.loads((tmp_path / "answer.json").read_text()) == [
        {"id": 7, "sent_and_label": [["One.", "human"], ["Two ü.", "machine"]]},
        {"id": 3, "sent_and_label": [["Three.", "machine"]]},
    ]
    assert evaluate("scores.json", "answer.json")["classes"]["kappa"] == 1
    with pytest.raises(InputError, match="No score or prediction for 1 row"):
        write_alta(scores[1:], "test.json", "answer.json")
