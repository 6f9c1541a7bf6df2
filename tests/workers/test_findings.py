from dataclasses import replace

import pytest

import tiny_models
from mgtscore.corpus import batch_of
from mgtscore.records import Tally
from mgtscore_workers import findings
from mgtscore_workers.cache.private_redis import private_redis
from mgtscore_workers.cache.redis_cache import connect
from mgtscore_workers.detectors.classifier import Classifier
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.errands import ONLINE
from mgtscore_workers.options import ModelOptions
from mgtscore_workers.scorer import Scorer, Setup
from text import attacks
from text.samples import ESSAY
from verdicts.writing import CODE, GERMAN

TEXTS = [ESSAY, attacks.zero_width(ESSAY), ESSAY, GERMAN, CODE, "Thanks!", "", None, "\u200b"]


@pytest.fixture(scope="module")
def models(tmp_path_factory):
    """The same weights, said to know one language or another."""
    return {
        code: tiny_models.save(tmp_path_factory.mktemp(code), manifest={"languages": [code]})
        for code in ("en", "de")
    }


@pytest.fixture(scope="module")
def server():
    with private_redis() as url:
        yield url


@pytest.fixture
def url(server):
    connect(server).flushall()
    return server


def run(folder, url, **options):
    setup = Setup(ModelOptions(str(folder), precision="fp32", **options), None, url, 60)
    scorer = Scorer(setup, Device("cpu", 1))
    try:
        results, tally = scorer.score(ONLINE, batch_of(TEXTS), None)
    finally:
        scorer.encoder.close()
    return results.to_pylist(), tally


def test_a_second_run_prepares_nothing_and_gives_the_same(models, url, monkeypatch):
    rows, tally = run(models["en"], url, skip_other_languages=True)
    counts = Tally(documents=9, errors=3, skipped=1, duplicates=2, encoded=3, undecided=3)
    assert replace(tally, tokens=0, machine=0) == counts
    assert tally.tokens == sum(row["tokens"] for row in (rows[0], rows[4], rows[5]))
    monkeypatch.setattr(Classifier, "prepare", None)
    again = replace(tally, cache_hits=5, duplicates=0, encoded=0, tokens=0)
    assert run(models["en"], url, skip_other_languages=True) == (rows, again)


@pytest.mark.parametrize(
    ("language", "options"),
    [("de", {"skip_other_languages": True}), ("en", {}), ("en", {"preprocess": "none"})],
)
def test_other_settings_never_get_these_findings(models, url, language, options):
    before, _ = run(models["en"], url, skip_other_languages=True)
    expected, _ = run(models[language], None, **options)
    rows, _ = run(models[language], url, **options)
    assert rows != before
    assert rows == [pytest.approx(row, abs=1e-6) for row in expected]


def test_other_code_prepares_again_but_keeps_the_encodings(models, url, monkeypatch):
    run(models["en"], url)
    entries = connect(url).dbsize()
    monkeypatch.setattr(findings, "_SOURCE_DIGEST", "edited")
    assert run(models["en"], url)[1].encoded == 0
    assert connect(url).dbsize() == entries + len({text or "" for text in TEXTS})


def test_redis_holds_no_text(models, url):
    run(models["en"], url)
    client = connect(url)
    stored = b"".join([*client.keys(), *client.mget(client.keys())]).lower()
    words = {word.lower() for text in (ESSAY, GERMAN, "Thanks") for word in text.split()}
    assert not [word for word in words if len(word) > 5 and word.encode() in stored]
