"""What holds for every baseline, on the path that all detectors take."""

import json
import shutil
from importlib import metadata

import numpy as np
import pytest
import torch

from baselines.running import baseline, statistics
from commands import Shell, write_csv
from mgtscore.errors import ModelError, UnavailableError
from mgtscore_workers.detectors.baselines import token_sums, unmasking
from mgtscore_workers.engines.devices import Device
from scoring import score, texts

NAMES = ["binoculars", "fast-detectgpt", "detectgpt", "ppmd", "unmasking"]
LOW_IS_MACHINE = {"binoculars", "unmasking"}
TEXTS = texts(4, words=(28, 40))


@pytest.fixture(autouse=True)
def _few_rounds(monkeypatch):
    monkeypatch.setattr(unmasking, "ROUNDS", 2)


def scored(name, settings, items, **options):
    return score(f"mgtscore:{name}", items, model_option=tuple(settings.items()), **options)


def fingerprint(name, **settings):
    return baseline(name, **settings).describe("", "").fingerprint


@pytest.mark.parametrize("name", NAMES)
def test_a_score_depends_on_its_text_alone_and_accuses_nobody(name, settings):
    odd = ["", "a", "it is", "\U0001f600 \u4e2d\u6587 <end> <extra_id_1>", "=" * 99 + " ="]
    *together, empty, tiny, brief, foreign, rule = scored(name, settings[name], TEXTS + odd)
    (alone,) = scored(name, settings[name], TEXTS[-1:])
    assert alone["score"] == pytest.approx(together[-1]["score"], abs=1e-5)
    assert len({row["score"] for row in together}) == len(TEXTS)
    for row in together:
        assert row["verdict"] == "undecided"
        assert row["reason"].startswith("too few human texts")
    assert empty["error"] == "The text is empty."
    assert tiny["score"] is None
    assert "too short" in tiny["error"]
    assert brief["error"] or brief["reason"].startswith("too short")
    assert all(0 < row["score"] < 1 for row in (*together, foreign, rule))


@pytest.mark.parametrize("name", NAMES)
def test_scores_keep_the_order_of_extreme_statistics(name, settings, monkeypatch):
    detector = baseline(name, **settings[name])
    monkeypatch.setattr(detector, "statistic", lambda rows: rows)
    rising = np.array([-1001, -1000, detector.middle, 1000, 1001])
    scores = detector.conclude(rising[::-1] if name in LOW_IS_MACHINE else rising, None)
    assert (np.diff([0, *scores, 1]) > 0).all()
    assert scores[2] == 0.5


def test_unmasking_breaks_ties_by_less_than_one_chunk():
    rows = np.array([[1 - 1 / (120 * 35), 1e6], [1, 0.1], [1, 0.2]])
    assert (np.diff(baseline("unmasking").statistic(rows)) > 0).all()


def test_windows_share_a_batch_but_not_all_its_logits(lm, monkeypatch):
    monkeypatch.setitem(token_sums.LOGITS_AT_ONCE, "cpu", 4000)
    detector = baseline("fast-detectgpt", scorer=lm["first"])
    engine = detector.load(Device("cpu"), "fp32")
    windows = detector.tokenize(texts(6, words=(2, 12))).windows
    alone = np.vstack([engine.run([window]) for window in windows])
    shapes = []

    def note(module, inputs, output):
        if isinstance(module, torch.nn.Linear | torch.nn.Embedding):
            shapes.append(tuple(output.shape))

    with torch.nn.modules.module.register_module_forward_hook(note):
        assert engine.run(windows) == pytest.approx(alone, rel=1e-4, abs=1e-4)
    assert len(set(map(len, windows))) > 1
    assert [shape[0] for shape in shapes if len(shape) == 3].count(len(windows)) == 1
    assert max(shape for shape in shapes if len(shape) == 2) == (10, 400)


def test_max_windows_and_16_bits(settings):
    own = settings["binoculars"]
    (whole,), (rounded,), (cut,) = (
        scored("binoculars", own, TEXTS[:1], **options)
        for options in ({}, {"precision": "bf16"}, {"max_windows": 1})
    )
    assert rounded["score"] != whole["score"] == pytest.approx(rounded["score"], abs=0.02)
    assert (cut["tokens"], cut["truncated"], whole["truncated"]) == (64, True, False)


def test_the_cache_key_follows_files_and_settings_but_not_paths(lm, settings, tmp_path):
    own = settings["detectgpt"]
    moved = str(shutil.copytree(lm["first"], tmp_path / "moved"))
    assert fingerprint("detectgpt", **own | {"scorer": moved}) == fingerprint("detectgpt", **own)
    changes = [{}, {"scorer": lm["second"]}, {"masked": "0.2"}, {"refills": "5"}, {"window": "16"}]
    keys = [fingerprint("detectgpt", **own | change) for change in changes]
    first, second = lm["first"], lm["second"]
    keys += [fingerprint("binoculars", observer=first, performer=second)]
    keys += [fingerprint("binoculars", observer=second, performer=first)]
    keys += [fingerprint("fast-detectgpt", scorer=first, reference=second)]
    assert len(set(keys)) == len(keys)


@pytest.mark.parametrize(
    ("name", "option", "model", "cause"),
    [
        ("binoculars", "performer", "llama", "another vocabulary"),
        ("fast-detectgpt", "reference", "llama", "another vocabulary"),
        ("fast-detectgpt", "scorer", "masked", "no causal language model"),
        ("fast-detectgpt", "scorer", "scaled", "does more to its logits"),
        ("fast-detectgpt", "scorer", "t5", "can't be loaded as the scorer"),
        ("fast-detectgpt", "scorer", "/no/such", "no model folder"),
        ("detectgpt", "filler", "first", "no <extra_id_N> tokens"),
    ],
)
def test_an_unfit_model_is_refused_by_its_option(name, option, model, cause, lm, settings):
    with pytest.raises(ModelError, match=f"{cause}.*--model-option {option}="):
        statistics(name, TEXTS[:1], **settings[name] | {option: lm.get(model, model)})


def test_a_missing_library_is_named(monkeypatch):
    def version(package):
        raise metadata.PackageNotFoundError(package)

    monkeypatch.setattr(metadata, "version", version)
    with pytest.raises(UnavailableError, match=r"needs pyppmd.*\[baselines\]"):
        baseline("ppmd")


def test_calibrate_gives_it_verdicts(tmp_path):
    humans = texts(40, words=(60, 80))
    corpus = write_csv(tmp_path / "humans.csv", [{"text": text} for text in humans])
    file = tmp_path / "thresholds.json"
    Shell().run("calibrate", corpus, "-o", file, "--fpr=0.1", "--model=mgtscore:ppmd", "--no-cache")
    assert json.loads(file.read_text())["overall"]["count"] == 40
    *rows, repeated = scored("ppmd", {}, [*humans, humans[0] * 2], thresholds=str(file))
    assert [row["verdict"] for row in rows].count("machine") == 3
    assert repeated["verdict"] == "machine"
