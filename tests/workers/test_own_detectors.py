import sys
from importlib import invalidate_caches

import msgspec
import numpy as np
import pytest

from mgtscore.corpus import batch_of
from mgtscore.errors import ModelError
from mgtscore_workers import detectors
from mgtscore_workers.detectors import load_detector
from mgtscore_workers.detectors.manifest import Manifest, read_manifest, write_manifest
from mgtscore_workers.detectors.own_model import TextDetector, read_settings
from mgtscore_workers.options import DEFAULT_MODEL, ModelOptions
from scoring import local_pool, score, scores, texts


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Writes modules where they can be imported, for this test alone."""
    monkeypatch.syspath_prepend(tmp_path)

    def write(**modules):
        for name, code in modules.items():
            (path := tmp_path / f"{name.replace('_in_', '/')}.py").parent.mkdir(exist_ok=True)
            path.write_text(code)
        invalidate_caches()

    yield write
    sys.modules.pop("mine", None)


def own_scores(items, **options):
    return scores(DEFAULT_MODEL, items, detector="mine:f", **options)


def fingerprint(detector="mine:f", **options):
    return load_detector(ModelOptions(detector=detector, **options)).describe("", "").fingerprint


def test_each_text_gets_its_own_score_to_the_last_digit(write):
    write(mine="def f(texts): return (1 - len(text) * 1e-13 for text in texts)")
    items = [*texts(700), "Ünïcödé 文字 " * 9000]
    expected = [1 - len(text) * 1e-13 for text in items]
    assert own_scores([*items, ""], preprocess="none") == [*expected, None]


def test_it_reads_repaired_texts(write):
    write(mine="def f(texts): return [text.isascii() for text in texts]")
    assert own_scores(["A hid\u200bden space."]) == [1]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("f = lambda texts: [0.5]", "returned 1 scores for 2 texts"),
        ("f = lambda texts: [[0.5, 0.5]] * 2", "returned 2 by 2 scores"),
        ("f = lambda texts: None", "a NoneType that is no list of numbers"),
        ("f = lambda texts: texts", "a list that is no list of numbers"),
        ("f = lambda texts: [0.5, float('nan')]", "returned NaN"),
        ("f = lambda texts: [0.5, -3]", "the score -3.0, which is outside 0 to 1"),
        ("def f(texts):\n raise ValueError('no luck')", "ValueError in mine.py, line 2: no luck"),
        ("f = lambda texts: float(texts[0])", r"ValueError in mine.py, line 1\. Correct"),
        ("import sys\nf = lambda texts: sys.exit()", "raised SystemExit"),
        ("import absent", "Importing mine:f raised ModuleNotFoundError in mine.py, line 1: No"),
        ("def f(:", "raised SyntaxError"),
        ("g = len", "has no attribute 'f'"),
        ("f = 3", "can't be called"),
    ],
)
def test_each_fault_is_named(write, code, message):
    write(mine=code)
    with pytest.raises(ModelError, match=message):
        own_scores(texts(2))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"detector": "folder/mine.py"}, "names no function"),
        ({"detector": "absent:f"}, "no module absent"),
        ({"detector": "json:loads", "model": "other"}, "Both --model and --detector"),
        ({"detector_version": "2"}, "without --detector"),
        ({"model": "mgtscore:absent"}, "It has mgtscore:english"),
        ({"model_option": (("size", "2"),)}, "no options of its own"),
    ],
)
def test_options_that_cannot_be_used_are_refused(options, message):
    with pytest.raises(ModelError, match=message):
        load_detector(ModelOptions(**options))


def test_the_fingerprint_follows_the_code_without_running_it(write):
    write(mine="from kit import a\nraise SystemExit", kit_in_a="def g():\n from .b import c")
    seen = [fingerprint(), fingerprint("mine:g"), fingerprint(detector_version="2")]
    for name in "kit_in_b", "kit_in___init__":
        write(**{name: "import mine"})
        seen.append(fingerprint())
    write(unrelated="", kit_in_unrelated="")
    assert fingerprint() == seen[-1]
    write(kit_in_b="import mine  # Changed.")
    assert len({*seen, fingerprint()}) == 6


def test_code_that_changes_before_its_import_is_refused(write):
    write(mine="f = lambda texts: [0]")
    with local_pool(DEFAULT_MODEL, detector="mine:f") as pool:
        write(mine="f = lambda texts: [1]")
        with pytest.raises(ModelError, match="changed while in use"):
            pool.score(batch_of(texts(1)))


class Settings(msgspec.Struct):
    smoothing: int = 1


class Letters(TextDetector):
    def __init__(self, folder, options):
        self.settings = read_settings(options, Settings)
        own = {"folder": folder, "labels": "abc", "settings": self.settings}
        super().__init__(options, read_manifest(folder), version=1, width=3, **own)

    def reader(self, device):
        smoothing = self.settings.smoothing
        return lambda texts: [[text.count(c) + smoothing for c in "abc"] for text in texts]

    def conclude(self, rows, features):
        return rows / np.sum(rows, 1, keepdims=True)


def test_a_kind_of_folder_with_classes_and_options(tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, f"{detectors.__name__}.letters", sys.modules[__name__])
    monkeypatch.setitem(detectors._KINDS, "letters", "letters:Letters")
    write_manifest(tmp_path, Manifest(kind="letters", human_label="a"))
    (row,) = score(tmp_path, ["b b c"], model_option=(("smoothing", "0"),))
    assert (row["prediction"], row["score"]) == ("b", 1)
    assert row["classes"] == {"a": 0, "b": 2 / 3, "c": 1 / 3}
    assert score(tmp_path, [""])[0]["classes"] is None

    def with_option(*option):
        return fingerprint(None, model=str(tmp_path), model_option=option)

    assert with_option() == with_option(("smoothing", "1")) != with_option(("smoothing", "2"))
    with pytest.raises(ModelError, match=r"no option 'size'\. It has smoothing"):
        with_option(("size", "1"))
    with pytest.raises(ModelError, match="Expected `int`"):
        with_option(("smoothing", "much"))
