import csv
import json

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import torch
import transformers

import jobs
import tiny_models
from mgtscore import wire
from mgtscore.corpus import batch_of, write_table
from mgtscore.errors import ModelError
from mgtscore.export import write_autextification
from mgtscore.metrics import evaluate
from mgtscore.results import result_schema
from mgtscore_workers.store import Store
from scoring import local_pool, score, texts

GENERATORS = list("ABCDEF")
TEXTS = texts(8, words=(35, 45))


@pytest.fixture(scope="module")
def attributor(tmp_path_factory):
    return tiny_models.save(tmp_path_factory.mktemp("attributor"), labels=GENERATORS)


@pytest.fixture(scope="module")
def results(attributor):
    with local_pool(attributor) as pool:
        return pool.score(batch_of([*TEXTS, "", "Too short."]))


def test_the_probabilities_are_those_of_transformers(attributor, results):
    tokenizer = transformers.AutoTokenizer.from_pretrained(attributor)
    network = transformers.AutoModelForSequenceClassification.from_pretrained(attributor)
    assert results.schema == result_schema(GENERATORS)
    for text, row in zip(texts(4), score(attributor, texts(4)), strict=True):
        expected = network(torch.tensor([tokenizer.encode(text)])).logits[0].softmax(0)
        assert list(row["classes"].values()) == pytest.approx(expected.tolist(), abs=1e-5)
        assert row["prediction"] == GENERATORS[expected.argmax()]


def test_without_a_human_class_nobody_is_accused(attributor, results):
    *judged, empty, short = results.to_pylist()
    assert {(row["score"], row["verdict"], row["error"]) for row in judged} == {
        (None, "undecided", None)
    }
    assert judged[0]["reason"].startswith("no class is human")
    assert short["prediction"]
    assert short["reason"] != judged[0]["reason"]
    assert (empty["error"], empty["prediction"], empty["classes"]) == (
        "The text is empty.",
        None,
        None,
    )
    with pytest.raises(ModelError, match="no score to set a threshold on"):
        score(attributor, texts(1), fpr=0.05)


def test_with_a_human_class_the_score_is_the_rest(attributor, results):
    for row, plain in zip(
        score(attributor, TEXTS, human_label="C"), results.to_pylist(), strict=False
    ):
        assert row["classes"] == pytest.approx(plain["classes"], abs=1e-6)
        assert row["score"] == pytest.approx(1 - row["classes"]["C"])
        assert row["verdict"] == ("machine" if row["score"] > 0.5 else "human")


def test_a_lower_precision_is_judged_by_the_classes(attributor, results):
    for row, exact in zip(
        score(attributor, TEXTS, precision="auto"), results.to_pylist(), strict=False
    ):
        assert row["classes"] == pytest.approx(exact["classes"], abs=0.05)


def test_a_job_carries_the_classes(attributor, results, tmp_path):
    with local_pool(attributor) as pool, jobs.gateway(Store(str(tmp_path)), pool) as gateway:
        tally = jobs.ended(gateway, job := jobs.submit(gateway, [*TEXTS, "", "Too short."])).tally
        jobs.ended(gateway, empty := jobs.submit(gateway, []))
    assert (tally.encoded, tally.undecided, tally.errors, tally.skipped) == (9, 9, 1, 0)
    assert jobs.results(job).to_pylist() == results.to_pylist()
    assert jobs.results(empty).schema == results.schema


def test_the_api_carries_the_classes(results):
    sent = batch_of([*TEXTS, "", "Too short."])
    received = wire.results_from(wire.result_messages(results), sent)
    for result, row in zip(received, results.to_pylist(), strict=True):
        assert {name: getattr(result, name) for name in row} == row


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_the_files_carry_them_to_evaluate_and_export(results, tmp_path, suffix):
    path, run = tmp_path / f"scores.{suffix}", tmp_path / "run.tsv"
    write_table(path, results.schema, [results])
    if suffix == "parquet":
        first = pq.read_table(path).to_pylist()[0]["classes"]
    elif suffix == "csv":
        first = json.loads(next(csv.DictReader(path.read_text().splitlines()))["classes"])
    else:
        first = json.loads(path.read_text().splitlines()[0])["classes"]
    assert first == results["classes"][0].as_py()

    labels = results["prediction"].fill_null("A")
    truth = pa.table({"id": results["id"], "label": labels})
    assert evaluate(path, truth)["classes"]["accuracy"] == 0.9
    write_autextification(path, truth, run, fill="A")
    assert [line.split("\t")[1] for line in run.read_text().splitlines()[1:]] == labels.to_pylist()


def test_a_kept_column_gives_way(attributor, model):
    documents = batch_of(texts(1))
    for name in "prediction", "input_prediction":
        documents = documents.append_column(name, pa.array([name]))
    with local_pool(attributor) as pool:
        row = pool.score(documents).to_pylist()[0]
    assert row["prediction"] in GENERATORS
    assert row["input_prediction"] == "prediction"
    assert row["input_input_prediction"] == "input_prediction"
    with local_pool(model) as pool:
        assert pool.score(documents)["prediction"].to_pylist() == ["prediction"]
