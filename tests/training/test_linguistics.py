import json
import math
import shutil
import sys

import numpy as np
import pytest

import tiny_models
from commands import write_csv
from mgtscore.errors import InputError, ModelError, UnavailableError
from mgtscore_cli.profile import profile
from mgtscore_workers.detectors import load_detector, trained
from mgtscore_workers.detectors.features import Scaling
from mgtscore_workers.detectors.judge_loading import load_judge
from mgtscore_workers.findings import Keys
from mgtscore_workers.options import ModelOptions
from mgtscore_workers.text.linguistics import TAGS, linguistic_features
from mgtscore_workers.text.tagger import Tagger
from scoring import scores
from training_runs import auroc, train

PAPERS_EXAMPLE = "A new chapter of American democracy begins amidst unprecedented times."


def told_by_lines(rows):
    """The classes are dealt anew, and differ only in line breaks, which no token shows."""
    return [
        {
            "text": row["text"].replace(" is ", "\nis " if n // 2 % 2 else " is "),
            "label": n // 2 % 2,
        }
        for n, row in enumerate(rows)
    ]


@pytest.fixture(scope="module")
def detector(labelled_rows, tagger, tmp_path_factory):
    folder = tmp_path_factory.mktemp("linguistic")
    corpus = write_csv(folder / "lines.csv", told_by_lines(labelled_rows(300)))
    own_tagger = shutil.copytree(tagger, folder / "tagger")
    backbone = tiny_models.save(folder / "bert", "bert", num_hidden_layers=1)
    options = "--recipe=bert-linguistic-features", "--learning-rate=0.03", "--validation=0.3"
    train(corpus, backbone, folder / "model", *options, "--tagger", own_tagger, "--factors")
    shutil.rmtree(own_tagger)
    return folder / "model"


def test_the_papers_example_has_its_line_length_vocabulary_and_density(tagger):
    length, vocabulary, density, *shares = linguistic_features(PAPERS_EXAMPLE, Tagger.find(tagger))
    assert (math.expm1(length), math.expm1(vocabulary)) == pytest.approx((70, 10))
    assert round(density, 2) == 14.29
    found = {tag: share for tag, share in zip(TAGS, shares, strict=True) if share}
    assert found == pytest.approx({"NOUN": 900 / 11, "ADP": 100 / 11, "PUNCT": 100 / 11})


def test_line_ends_and_length_change_no_share(tagger):
    tag = Tagger.find(tagger)
    once = linguistic_features(PAPERS_EXAMPLE, tag)
    often = linguistic_features(f"{PAPERS_EXAMPLE}\r\n\r\n" * 400, tag)
    assert often == pytest.approx([*once[:2], once[2] / 400, *once[3:]])
    assert linguistic_features(" ", tag) == [0] * len(once)


def test_a_freak_feature_is_bounded_and_factors_are_left_alone():
    scaling = Scaling.of(np.array([[1.0, 5], [3, 5]]))
    assert scaling.apply(np.array([[70, 3, 5], [70, 1e9, -1e9]])).tolist() == [
        [70, 1, 0],
        [70, 3, -3],
    ]


def test_the_head_learns_what_only_the_features_show(detector, labelled_rows):
    assert auroc(detector, told_by_lines(labelled_rows(100, seed=1))) > 0.85
    assert scores(detector, [""]) == [None]


def test_another_tagger_or_spacy_gets_none_of_the_cached_features(detector, tmp_path, monkeypatch):
    def key(folder):
        options = ModelOptions(str(folder))
        loaded = load_detector(options)
        fingerprint = loaded.describe("torch-cpu", "fp32").fingerprint
        return Keys(loaded, load_judge(loaded, options, None), fingerprint).of_text(b"a text")

    copy, own = shutil.copytree(detector, tmp_path / "copy"), key(detector)
    assert key(copy) == own
    (copy / "tagger.msgpack").write_bytes(b"another")
    assert key(copy) != own
    with pytest.raises(ModelError, match="Copy the whole model folder"):
        scores(copy, ["a text"])
    monkeypatch.setattr(trained, "version", lambda name: "0")
    assert key(detector) != own


def test_a_missing_library_or_tagger_is_named(detector, corpus, model, tmp_path, monkeypatch):
    with pytest.raises(ModelError, match="spacy download xx_absent"):
        train(corpus, model, tmp_path / "model", "--tagger=xx_absent")
    with pytest.raises(ModelError, match="tags no parts of speech"):
        Tagger.find("blank:en")
    monkeypatch.setitem(sys.modules, "spacy", None)
    with pytest.raises(UnavailableError, match=r"\[linguistics\]"):
        train(corpus, model, tmp_path / "model", "--linguistics")
    with pytest.raises(UnavailableError, match=r"\[linguistics\]"):
        load_detector(ModelOptions(str(detector)))
    assert not any(tmp_path.iterdir())


@pytest.fixture
def run_profile(tagger, tmp_path, capsys):
    def run(rows, *options):
        arguments = write_csv(tmp_path / "rows.csv", rows), "--tagger", tagger, *options
        profile.main(list(map(str, arguments)), standalone_mode=False)
        return capsys.readouterr().out

    return run


def test_a_profile_has_the_papers_figures_for_each_generator(run_profile, tmp_path):
    name = "$\\a$ [red]\x1b"
    rows = [
        {"text": "Cats of cats.\n\nDogs", "model": name, "label": 1},
        {"text": "Dogs, birds", "model": name, "label": 1},
        {"text": "A man's word", "model": "", "label": 0},
        {"text": "", "model": "silent", "label": 1},
    ]
    found = json.loads(run_profile(rows, "--json"))
    assert list(found) == ["human", name]
    tags = dict.fromkeys(TAGS, 0) | {"NOUN": 62.5, "PUNCT": 25, "ADP": 12.5}
    figures = {"texts": 2, "words_per_text": 3, "words_per_line": 2, "vocabulary": 4}
    assert found[name] == figures | {"density": 100 * 4 / (3 * 2), "tags": tags}
    printed = run_profile(rows, "--plots", tmp_path / "plots.svg")
    assert "$\\a$ [red]\\x1b 2 3.0 2.0 4 66.7" in " ".join(printed.split())
    assert "$\\a$ [red]\\x1b (2)" in (tmp_path / "plots.svg").read_text()


def test_a_profiles_sample_comes_from_the_whole_corpus(run_profile):
    rows = [{"text": "word " * (1 + n // 10), "Site": "one"} for n in range(1000)]
    found = json.loads(run_profile(rows, "--json", "--sample=200", "--by=Site"))["one"]
    assert found["texts"] == 200
    assert 44 < found["words_per_text"] < 57
    with pytest.raises(InputError, match="column 'absent'"):
        run_profile(rows, "--by=absent")
    with pytest.raises(InputError, match="End it in"):
        run_profile(rows, "--plots=plots.csv")
