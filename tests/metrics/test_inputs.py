"""What `evaluate` accepts, what it notes, and what it refuses."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mgtscore.errors import InputError
from mgtscore.metrics import PAN_KEYS, evaluate, is_labelled
from mgtscore.metrics.keys import BLANK, hashed, positions


def table(**columns):
    return pa.table(columns)


def noted(result, words):
    return any(words in note for note in result["notes"])


@pytest.mark.parametrize(
    "label",
    [
        ["human", "machine"],
        [" Human", "GENERATED"],
        ["0", "AI"],
        ["0.0", "1.0"],
        ["False", "TRUE"],
        [0, 1],
        [0.0, 1.0],
        [False, True],
        pa.array(["human", "ai"]).dictionary_encode(),
        pa.array(["human", "ai"], pa.string_view()),
    ],
)
def test_labels_in_any_spelling(label):
    assert evaluate(table(score=[0.1, 0.9], label=label))["mean"] == pytest.approx(0.998)


def test_the_label_wins_and_the_generator_fills_its_gaps():
    result = evaluate(
        table(score=[0.9, 0.1, 0.8, 0.3], label=[1, *[None] * 3], model=["human"] * 2 + ["mpt", ""])
    )
    assert (result["rows"]["human"], result["rows"]["machine"]) == (1, 2)
    assert noted(result, "No label for 1 row")


def test_the_scores_model_labels_no_row_of_a_truth():
    scores = table(id=[1, 2, 3], score=[0.1, 0.9, 0.2], model=["my detector"] * 3)
    result = evaluate(scores, table(id=[1, 2, 3], label=[0, 1, None]))
    assert (result["rows"]["machine"], result["coverage"]["unlabelled"]) == (1, 1)


@pytest.mark.parametrize("empty", ["NA", "nan"])
def test_other_programs_words_for_an_empty_cell(empty):
    def figures(gap, **own):
        columns = {"label": ["0", "1", gap], "model": [gap] * 3, "attack": [gap] * 3}
        return evaluate(table(**columns, **own, country=[empty] * 3), by="country")

    for own in {"score": [0.1, 0.9, 0.5]}, {"prediction": [0, 1, 1]}:
        assert figures(empty, **own) == figures(None, **own)
        assert list(figures(empty, **own)["by"]["country"]) == [empty]


def test_an_unlabelled_corpus_lends_its_columns():
    corpus, scores = table(id=[3, 2, 1], host=list("baa")), table(id=[1, 2, 3], score=[0, 1, 1])
    by_host = evaluate(scores, corpus, by="host")["by"]["host"]
    assert [own["flag_rate"] for own in by_host.values()] == [0.5, 1]
    labelled = scores.append_column("label", [[0, 1, 1]])
    assert evaluate(labelled, corpus, by="host")["by"]["host"]["a"]["auroc"] == 1


def test_is_labelled():
    assert is_labelled(["id", "label"])
    assert is_labelled(["model"])
    assert not is_labelled(["id", "score", "domain", "part"])


def test_scores_as_csv_strings_with_gaps():
    result = evaluate(table(score=[" 0.1", "9e-1", "", "NaN", "NA", None], label=[0, 1] * 3))
    assert result["rows"] == {"total": 6, "scored": 2, "without_score": 4, "human": 3, "machine": 3}
    assert result["pan"] == {"unit": "row", "cases": 6, "non_answers": 4}
    assert result["overall"]["auroc"] == 1
    assert noted(result, "No score for 4 rows (2 human, 2 machine)")


def test_logits_keep_the_ranking_metrics_only():
    result = evaluate(table(score=[-3, 7], label=[0, 1]))
    assert [result[key] for key in PAN_KEYS] == [None] * 6
    assert result["overall"] == {"machine": 1, "auroc": 1, "tpr": {"0.05": 1, "0.01": 1}}
    assert noted(result, "outside 0 to 1 in 2 rows")


def test_verdicts_are_shares_of_the_scored_rows():
    verdict = ["machine", "undecided", None, "machine"]
    result = evaluate(table(score=[0.9, 0.5, None, 0.9], label=[0, 0, 0, 1], verdict=verdict))
    assert result["called_machine"] == {"human": 0.5, "machine": 1}
    assert evaluate(table(score=[0.9], label=[0]))["called_machine"] is None


def test_a_domain_without_humans_is_named_and_left_out_of_the_tpr():
    result = evaluate(table(score=[0.5, 0.9, 0.1], label=[0, 1, 1], domain=["a", "a", None]))
    assert result["by_domain"]["unknown"]["tpr"] == {"0.05": None, "0.01": None}
    assert result["overall"] == {"machine": 2, "auroc": 0.5, "tpr": {"0.05": 1, "0.01": 1}}
    assert noted(result, "in domain 'unknown', so there is no threshold: every TPR leaves out 1 ")


def test_too_few_humans_are_noted_for_that_rate_only():
    result = evaluate(table(score=[n / 100 for n in range(21)], label=[0] * 20 + [1]))
    assert result["fpr"] == {"0.05": 0.05, "0.01": 0}
    assert len(result["notes"]) == 1
    assert noted(result, "to measure 1% FPR, which takes 100")


def test_saturated_scores_never_break_the_budget():
    result = evaluate(table(score=[0.0] * 90 + [1.0] * 20, label=[0] * 100 + [1] * 10))
    assert result["fpr"] == result["overall"]["tpr"] == {"0.05": 0, "0.01": 0}
    assert noted(result, "tie at the threshold for 5% FPR")


@pytest.mark.parametrize(
    ("columns", "words"),
    [
        ({"score": [0.9, 0.1], "label": [0, 1]}, "AUROC is below 0.5"),
        ({"score": [0.9, 0.1], "label": [1, 1]}, "PAN has no roc-auc, mean"),
        ({"score": [0.1, 0.9], "model": ["Humans", "mpt"]}, "machine: generator 'Humans'"),
        ({"score": [0.1, 0.9], "label": [0, 1], "attack": ["clean"] * 2}, "counts as attacked"),
        ({"score": [0.1, 0.9], "label": [0, 1], "prediction": [1, 1]}, "figures are of `score`"),
        ({"score": [None, None], "label": [0, 1]}, "AUROC needs"),
        ({"score": [0.1, 0.9], "label": [0, 1], "attack": ["x", None]}, "for attack 'x'"),
        ({"score": [0.1, 0.9], "label": [0, 1], "id": [7, 7]}, "Duplicate ids in 2 rows"),
    ],
)
def test_notes(columns, words):
    assert noted(evaluate(pa.table(columns)), words)


def test_blank_ids_and_the_parts_of_a_pair_are_no_duplicates():
    ids, parts = ["a", "a", None, None], ["text1", "text2", None, None]
    result = evaluate(table(id=ids, part=parts, score=[0.1] * 4, label=[0] * 4))
    assert not noted(result, "Duplicate")


def test_unmatched_ids_are_noted_on_both_sides():
    scores = table(id=[3, 1, 9], score=[0.9, 0.2, 0.5], label=[0, 1, 1], domain=["x", "x", "y"])
    result = evaluate(scores, table(id=["1", "2", "3"], label=[0, 0, 1]))
    assert result["rows"] == {"total": 3, "scored": 2, "without_score": 1, "human": 2, "machine": 1}
    assert result["by_domain"]["x"]["auroc"] == 1
    assert noted(result, "The truth lacks the ids of 1 row (such as '9')")
    assert noted(result, "The scores lack the ids of 1 row (such as '2')")


TRUTH = table(id=["a", "b"], label=[0, 1])


@pytest.mark.parametrize(
    ("scores", "truth", "cause"),
    [
        (table(score=[0.1, 0.2], label=["human", "fake"]), None, "Unknown label 'fake'"),
        (table(score=[0.1], label=[2]), None, "Unknown label '2'"),
        (table(score=[0.1], label=[[1]]), None, "`label` column has type"),
        (table(score=[], label=[], id=[]), None, "no rows"),
        (table(label=[1]), None, "no `score` column"),
        (table(score=["high"], label=[1]), None, "other than a number.*high"),
        (table(prediction=[0.1, 0.2, 0.9], label=[0, 0, 1]), None, "look like scores"),
        (TRUTH, table(id=list("abc"), label=[0.1, 0.2, 0.9]), "look like scores"),
        (table(score=["inf"], label=[1]), None, "infinite"),
        (table(score=[0.1]), TRUTH, "no `id` column in the scores"),
        (table(id=["a", None], score=[0.1, 0.2]), TRUTH, "No id for 1 row of the scores"),
        (table(id=["a", "a"], score=[0.1, 0.2]), TRUTH, "Duplicate ids in the scores.*'a'"),
        (table(id=["a"], score=[0.1]), TRUTH.take([0, 1, 1]), "Duplicate ids in the truth.*'b'"),
        (table(id=["z"], score=[0.1]), TRUTH, "no id in common"),
        (table(id=[], score=[]), TRUTH, "no rows in the scores"),
        (table(id=["a"], score=[0.1]), TRUTH.select(["id"]), "truth has no labels"),
        (table(id=["a"], label=[1.5]), TRUTH, "outside 0 to 1 in 1 row"),
        (table(id=["a"], is_human=[0.5]), TRUTH, "nor PAN's answers in `label`"),
    ],
)
def test_bad_input_names_its_cause(scores, truth, cause):
    with pytest.raises(InputError, match=cause) as raised:
        evaluate(scores, truth)
    assert raised.value.remedy


def test_coverage_tells_missing_from_failed_and_undecided():
    scores = table(
        id=list("abcdz"),
        score=[0.1, None, None, 0.9, 0.5],
        verdict=["human", None, "undecided", "undecided", "human"],
    )
    result = evaluate(scores, table(id=list("abcdef"), label=[None, 0, 1, 1, 0, 1]))
    counts = {"missing": 2, "failed": 1, "undecided": 2, "unmatched": 1, "unlabelled": 1}
    assert result["coverage"] == {"rows": 6, **counts}


def test_without_labels_there_are_flag_rates():
    scores = table(
        score=[0.9, 0.7, 0.8, None],
        verdict=["machine", "human", "undecided", None],
        host=["a", "a", None, None],
    )
    result = evaluate(scores, by="host")
    assert (result["task"], result["flags"]["flag_rate"]) == ("unlabelled", 1 / 3)
    rates = {name: own["flag_rate"] for name, own in result["by"]["host"].items()}
    assert rates == {"a": 0.5, "unknown": 0}
    assert evaluate(scores, threshold=0.6)["flags"]["flagged"] == 2


def test_every_kind_of_source_gives_one_result(tmp_path):
    hosts = [f"host {n % 300}" if n % 7 else None for n in range(900)]  # Past one byte's codes.
    rows = table(ID=range(900), Score=np.linspace(0, 1, 900), label=[0, 1, 1] * 300, host=hosts)
    pq.write_table(rows, tmp_path / "groups.parquet", row_group_size=100)
    pq.write_table(rows.append_column("part", [[None] * 900]), tmp_path / "nulls.parquet")
    frame = pd.DataFrame(rows.to_pydict()).astype({"host": "category"})
    frame.to_parquet(tmp_path / "categories.parquet")
    frame.to_csv(tmp_path / "german.csv", sep=";", decimal=",")
    expected = evaluate(rows, by="host")
    assert len(expected["by"]["host"]) == 301
    for source in frame, rows.to_pydict(), rows.to_pylist(), *tmp_path.iterdir():
        assert evaluate(source, by="host") == expected


def test_a_column_may_start_late_and_end_early():
    plain, named = {"score": [0.1], "label": [0]}, {"score": [0.9], "label": [1], "domain": ["a"]}
    result = evaluate(lambda: map(pa.record_batch, [plain, named, {"label": [1]}]))
    assert {name: own["machine"] for name, own in result["by_domain"].items()} == {
        "a": 1,
        "unknown": 0,
    }
    assert result["coverage"]["failed"] == 1


def test_a_comma_that_may_separate_thousands_is_not_guessed_at():
    with pytest.raises(InputError, match="1,234"):
        evaluate(table(score=["0,5", "1,234"], label=[0, 1]))


short_ids = st.text("ab\0é", max_size=20)


@given(st.lists(short_ids | short_ids.map(("x" * 250).__add__), min_size=2))
def test_ids_have_one_key_each_whatever_their_neighbours(ids):
    keys = hashed(pa.array(ids, pa.large_string())[1:]).tolist()
    assert keys == [hashed(pa.array([each], pa.large_string()))[0] for each in ids[1:]]
    assert len({*keys} - {BLANK}) == len({*ids[1:]} - {""})


close_keys = st.lists(st.integers(0, 40) | st.integers(0, 2**64 - 1), unique=True)


@given(close_keys, close_keys)
def test_keys_are_found_even_if_they_share_their_high_bits(wanted, keys):
    found = positions(np.array(wanted, np.uint64), np.array(keys, np.uint64))
    assert found.tolist() == [keys.index(key) if key in keys else -1 for key in wanted]
