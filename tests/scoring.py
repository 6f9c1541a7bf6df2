"""Texts, and the scoring path in this process."""

import random
from contextlib import closing

from mgtscore.corpus import batch_of
from mgtscore_gateway.pool.in_process import InProcessPool
from mgtscore_workers.detectors.judge_loading import given_thresholds
from mgtscore_workers.engines.samples import sample_texts
from mgtscore_workers.options import ModelOptions
from mgtscore_workers.scorer import Setup

_WORDS = sorted({w for w in " ".join(sample_texts("probe")).split() if w.isascii() and w.isalpha()})


def texts(count, seed=0, words=(15, 30)):
    """Distinct, untampered texts."""
    chance = random.Random(seed)
    return [" ".join(chance.choices(_WORDS, k=chance.randint(*words))) + "." for _ in range(count)]


def local_pool(folder, redis_url=None, **options):
    model = ModelOptions(str(folder), **{"precision": "fp32"} | options)
    return closing(InProcessPool(Setup(model, given_thresholds(model), redis_url, 60)))


def score(folder, items, **options):
    with local_pool(folder, **options) as pool:
        return pool.score(batch_of(items)).to_pylist()


def scores(folder, items, **options):
    return [row["score"] for row in score(folder, items, **options)]
