import numpy as np
import pytest

from mgtscore_workers.detectors.fusion import Fusion
from mgtscore_workers.detectors.ngrams import BUCKETS, NgramModel


def test_ngrams_never_reach_into_a_neighbouring_window():
    chance = np.random.default_rng(0)
    rarity, weights = np.float16(1 + chance.random((2, BUCKETS)))
    model = NgramModel(np.arange(50, dtype=np.int32) % 7, rarity, weights - 1.5)
    windows = [chance.integers(50, size=size, dtype=np.int32) for size in (1, 2, 3, 40, 5) * 120]
    alone = np.concatenate([model.logits([window]) for window in windows])
    assert model.logits(windows) == pytest.approx(alone, abs=1e-7)


def test_extreme_logits_keep_their_order():
    logits = np.linspace(-80, 80, 2001)[:, None]
    scores = Fusion([1, 0, 0, 0]).scores(logits, np.empty(0), np.full(len(logits), 128))
    assert 0 < scores[0] < scores[-1] < 1
    assert (np.diff(scores[600:1400]) > 0).all()
