import json
import re
import shutil

import numpy as np
import pytest
from safetensors.numpy import load_file
from sklearn.metrics import roc_auc_score

import mgtscore
import tiny_models
from commands import Shell, eventually, write_csv
from mgtscore.errors import ModelError
from scoring import scores

QUICK = ["--validation=0.3", "--learning-rate=0.003", "--lora-rank=8", "--epochs=3"]


def train(corpus, backbone, output, *options, code=0):
    return Shell().run("train", corpus, "-o", output, "--backbone", backbone, *options, code=code)


def auroc(folder, rows):
    found = scores(folder, [row["text"] for row in rows])
    return roc_auc_score([row["label"] for row in rows], found)


@pytest.fixture(scope="module")
def trained(corpus, model, tmp_path_factory):
    output = tmp_path_factory.mktemp("trained") / "model"
    train(corpus, model, output, *QUICK, "--fold=news", "--fold=mail", "--fold-rows=200")
    return output


def test_a_trained_model_is_served_by_the_cluster(trained, labelled_rows):
    rows = labelled_rows(200, seed=1)
    with (
        Shell().serving("--model", trained, "--precision=fp32") as server,
        mgtscore.Client(server.address) as client,
    ):
        assert client.info().model.preprocess == "canonical"
        results = client.score([row["text"] for row in rows])
    humans, machines = results[::2], results[1::2]
    assert sum(result.verdict == "machine" for result in humans) <= 5
    assert sum(result.verdict == "machine" for result in machines) >= 70
    assert len({result.score for result in results}) == len(rows)
    assert [r.score for r in results] == pytest.approx(scores(trained, [r["text"] for r in rows]))


def test_the_folder_has_a_card_and_none_of_the_texts(trained):
    assert {path.name for path in trained.iterdir()} == {
        *("adapter_config.json", "adapter_model.safetensors", "ngrams.safetensors", "config.json"),
        *("tokenizer.json", "tokenizer_config.json", "mgtscore.json", "thresholds.json"),
        *("README.md", "loss.png"),
    }
    card = (trained / "README.md").read_text()
    assert "--fold news --fold mail" in card
    assert "| a\\|b |" in card
    assert "| lora_rank | 8 |" in card
    assert json.loads((trained / "mgtscore.json").read_text())["languages"] == ["en"]


def test_a_model_refuses_a_changed_backbone_or_a_missing_part(trained, tmp_path):
    copy = shutil.copytree(trained, tmp_path / "copy")
    config = json.loads((copy / "config.json").read_text())
    config["adapted_backbone"]["name"] = str(tiny_models.save(tmp_path / "other", seed=1))
    (copy / "config.json").write_text(json.dumps(config))
    with pytest.raises(ModelError, match="adapts other weights"):
        scores(copy, ["a text"])
    (copy / "ngrams.safetensors").unlink()
    with pytest.raises(ModelError, match="whole model folder"):
        scores(copy, ["a text"])


def test_a_killed_run_resumes_to_the_same_weights(trained, corpus, model, tmp_path):
    arguments = corpus, model, tmp_path / "model", *QUICK, "--fold-rows=0"
    process = Shell().start(
        "train", corpus, "-o", arguments[2], "--backbone", model, *arguments[3:]
    )
    eventually(lambda: [*tmp_path.glob("model/.training/final/checkpoint-*/trainer_state.json")])
    process.kill()
    process.communicate()
    assert "another seed" in train(*arguments, "--seed=1", code=2).stderr
    assert "Resuming from step 10" in train(*arguments).stderr
    for name in "adapter_model.safetensors", "ngrams.safetensors":
        expected = load_file(trained / name)
        for key, found in load_file(tmp_path / "model" / name).items():
            np.testing.assert_array_equal(found, expected[key])


def test_the_papers_recipe_fine_tunes_a_deberta_with_factors(corpus, labelled_rows, tmp_path):
    backbone = tiny_models.save(tmp_path / "backbone", "deberta-v3")
    options = "--recipe=distilbert-factors", "--learning-rate=0.002", "--sample=0.9"
    run = train(corpus, backbone, tmp_path / "model", *options)
    shutil.rmtree(backbone)
    manifest = json.loads((tmp_path / "model" / "mgtscore.json").read_text())
    assert manifest["preprocess"] == "paper"
    assert len(manifest["fusion"]["factor_weights"]) == 4
    assert any(manifest["fusion"]["factor_weights"])
    assert all(word in run.stderr for word in ("accuracy", "precision", "recall", "F1"))
    assert auroc(tmp_path / "model", labelled_rows(100, seed=1)) > 0.7


def test_two_ray_workers_train_the_encoder(corpus, model, labelled_rows, tmp_path):
    shell = Shell()
    options = *QUICK, "--epochs=8", "--lora-rank=0", "--no-ngrams", "--workers=2"
    process = shell.start("train", corpus, "-o", tmp_path, "--backbone", model, *options)
    eventually(lambda: [*tmp_path.glob(".training/final/checkpoint-*")], seconds=200)
    eventually(lambda: [*tmp_path.glob(".training/final/checkpoint-*/rng_state_1.pth")])
    assert {ip.is_loopback for ip in shell.listeners()} == {True}
    stdout, stderr = process.communicate(timeout=200)
    assert (process.returncode, stdout) == (0, ""), stderr
    assert not shell.processes()
    assert auroc(tmp_path, labelled_rows(100, seed=1)) > 0.8


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"label": 1}, [], "0 human"),
        ({"label": ""}, [], "No row has a label"),
        ({}, ["--fold=sport"], "no source 'sport'"),
        ({}, ["--epochs=nan"], "--epochs is not a number"),
        ({}, ["--fold-rows=7"], "at least 100"),
    ],
)
def test_a_corpus_that_cannot_train_is_refused(
    labelled_rows, model, tmp_path, change, options, message
):
    path = write_csv(tmp_path / "bad.csv", [row | change for row in labelled_rows(200)])
    assert message in train(path, model, tmp_path / "model", *options, code=2).stderr
    assert not (tmp_path / "model").exists()


def test_a_finished_detector_is_no_backbone(corpus, trained, tmp_path):
    assert "trained further. Give --backbone" in train(corpus, trained, tmp_path, code=2).stderr
    assert not any(tmp_path.iterdir())


def test_a_run_that_diverges_stops_at_once(corpus, model, tmp_path):
    options = "--learning-rate=1e6", "--lora-rank=0", "--epochs=40"
    stderr = train(corpus, model, tmp_path, *options, code=2).stderr
    step, steps = map(int, re.search(r"diverged by step (\d+) of (\d+)", stderr).groups())
    assert step < steps / 4


def test_a_folder_in_use_is_not_overwritten(corpus, model):
    assert "isn't an empty folder" in train(corpus, model, model, code=2).stderr
