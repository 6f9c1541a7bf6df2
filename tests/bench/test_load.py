import math
import time
from threading import Lock

import pyarrow as pa
import pytest

from mgtscore.corpus import Corpus
from mgtscore.errors import InputError
from mgtscore_cli.benchmark.latency import open_loop, percentile
from mgtscore_cli.benchmark.texts import Texts
from mgtscore_cli.benchmark.throughput import bottleneck
from mgtscore_workers.text import PROFILES, preprocess


@pytest.mark.parametrize(("percent", "fewest"), [(50, 4), (95, 40), (99, 200)])
def test_a_percentile_needs_two_calls_beyond_it(percent, fewest):
    assert percentile(list(range(fewest - 1)), percent) is None
    assert percentile(list(range(fewest)), percent) == fewest - 3


def test_a_call_is_timed_from_when_it_was_due():
    one_at_a_time = Lock()

    def call(deadline):
        with one_at_a_time:
            time.sleep(0.005)
            return time.monotonic()

    # All 40 are due within a millisecond, so the 38th waits for 37 others.
    step = open_loop(call, load=1, rate=40_000, calls=40, patience=60)
    assert step.milliseconds["p95"] >= 38 * 5 - 1
    assert step.milliseconds["p99"] is None
    assert step.answered_per_second <= 200


def test_missed_calls_count_as_the_slowest():
    answers = iter([False] * 10 + [True] * 30)
    step = open_loop(lambda _: time.monotonic() if next(answers) else math.inf, 1, 4000, 40, 1)
    assert step.missed == 10
    assert math.isfinite(step.milliseconds["p50"])
    assert step.milliseconds["p95"] == math.inf


@pytest.mark.parametrize("profile", PROFILES)
def test_every_round_is_new_to_the_cache_and_keeps_its_duplicates(profile):
    sample = pa.table({"text": ["The same text.", "Another one.", "The same text."]})
    texts = [text for _ in range(2) for text in Texts("", sample).take(30)]
    inputs = [preprocess(text, profile) for text in texts]
    assert inputs[0::3] == inputs[2::3]
    assert len({*inputs, *(preprocess(t, profile) for t in sample["text"].to_pylist())}) == 42


def test_no_call_or_job_repeats_the_text_of_another():
    texts = Texts("", pa.table({"text": ["The same text."] * 100}))
    takes = [set(texts.take(count)) for count in (1, 1, 30, 30, 1)]
    assert list(map(len, takes)) == [1] * 5
    assert len(set().union(*takes)) == 5


def test_generated_texts_are_distinct_and_of_the_length_asked_for():
    texts = Texts.generated(10).sample["text"].to_pylist()
    assert len(set(texts)) == len(texts) > 10_000
    assert sum(len(text.split()) for text in texts) / len(texts) == pytest.approx(10, abs=0.5)


@pytest.mark.parametrize("content", ["text\n", 'text,id\n" ",1\n"",2\n'])
def test_a_corpus_without_texts_is_refused(tmp_path, content):
    (path := tmp_path / "empty.csv").write_text(content)
    with pytest.raises(InputError, match=r"empty\.csv has no text"):
        Texts.sampled(Corpus([path]))


def test_idle_workers_are_not_the_bottleneck():
    stages = {"prepare": 3.0, "encode": 1.0}
    assert bottleneck(stages, seconds=4) == "prepare"
    assert bottleneck(stages, seconds=40) == "overhead"
