import numpy as np
import pytest
import torch
import transformers
from safetensors.torch import load_file

import tiny_models
from mgtscore.corpus import batch_of
from mgtscore.errors import ModelError
from scoring import local_pool, score, scores, texts

TEXTS = [*texts(12, words=(1, 35)), "Special [PAD] tokens [SEP] in a text, and naïve café accents."]


def transformers_scores(folder, architecture=None):
    tokenizer = transformers.AutoTokenizer.from_pretrained(folder)
    inputs = [torch.tensor([tokenizer(text).input_ids]) for text in TEXTS]
    with torch.no_grad():
        if architecture != "desklib":
            model = transformers.AutoModelForSequenceClassification.from_pretrained(folder)
            return [model(ids).logits.softmax(1)[0, 1].item() for ids in inputs]
        model = tiny_models.Desklib(transformers.AutoConfig.from_pretrained(folder)).eval()
        model.load_state_dict(load_file(folder / "model.safetensors"))
        return [model.classifier(model.model(ids)[0].mean(1)).sigmoid().item() for ids in inputs]


@pytest.fixture(scope="module", params=tiny_models.CONFIGS)
def checkpoint(request, tmp_path_factory):
    folder = tiny_models.save(tmp_path_factory.mktemp("model"), request.param)
    expected = transformers_scores(folder, request.param)
    assert np.std(expected) > 0.01
    return folder, expected


def test_fp32_equals_transformers(checkpoint):
    folder, expected = checkpoint
    assert scores(folder, TEXTS, preprocess="none") == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("precision", ["int8", "int8-static", "bf16"])
def test_lower_precisions_follow_transformers(checkpoint, precision):
    folder, expected = checkpoint
    found = scores(folder, TEXTS, preprocess="none", precision=precision)
    assert 0 < np.abs(np.subtract(found, expected)).mean() < np.std(expected) / 4
    assert len(set(found)) == len(TEXTS)


@pytest.mark.parametrize("precision", ["fp32", "int8", "int8-static"])
def test_batch_mates_do_not_move_a_score(model, precision):
    crowd = texts(200, seed=1, words=(1, 60))
    together = scores(model, crowd, precision=precision)
    alone = [scores(model, [text], precision=precision)[0] for text in crowd[:6]]
    assert alone == pytest.approx(together[:6], abs=1e-6)
    assert scores(model, crowd[::-1], precision=precision)[::-1] == pytest.approx(
        together, abs=1e-6
    )


def test_weights_in_torch_format_load(model, tmp_path):
    folder = tiny_models.save(tmp_path)
    torch.save(load_file(folder / "model.safetensors"), folder / "pytorch_model.bin")
    (folder / "model.safetensors").unlink()
    assert score(folder, TEXTS) == score(model, TEXTS)


@pytest.mark.parametrize("changes", [{"activation": "relu", "hidden_act": "gelu"}, {"n_layers": 1}])
def test_unusual_configurations_equal_transformers(tmp_path, changes):
    folder = tiny_models.save(tmp_path, **changes)
    found = scores(folder, TEXTS, preprocess="none")
    assert found == pytest.approx(transformers_scores(folder), abs=1e-5)


def test_a_trace_that_fails_on_longer_windows_rules_int8_out(tmp_path):
    folder = tiny_models.save(tmp_path, "deberta-v1", max_relative_positions=20)
    with pytest.raises(ModelError, match="can't be turned into an int8 graph"):
        scores(folder, TEXTS, precision="int8")
    found = scores(folder, TEXTS, preprocess="none", precision="auto")
    assert found == pytest.approx(transformers_scores(folder), abs=0.05)


def test_a_short_text_does_not_change_how_bigbird_reads_long_ones(tmp_path):
    folder = tiny_models.save(tmp_path, "big_bird", block_size=4, num_random_blocks=1)
    long = batch_of(texts(1, words=(50, 50)))
    with local_pool(folder) as pool:
        before = pool.score(long)
        pool.score(batch_of(["Hello."]))
        assert pool.score(long) == before


def test_compiling_ignores_the_working_directory(tmp_path, monkeypatch):
    folder = tiny_models.save(tmp_path / "model", seed=17)
    monkeypatch.chdir(tmp_path)
    (tmp_path / "weights.bin").touch()
    found = scores(folder, TEXTS, preprocess="none")
    assert found == pytest.approx(transformers_scores(folder), abs=1e-5)
