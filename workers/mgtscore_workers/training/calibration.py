"""Makes a model's score a probability, and finds how high human texts score."""

from collections.abc import Sequence

import numpy as np
from sklearn.linear_model import LogisticRegression

from mgtscore_workers.detectors.fusion import Floats, Fusion
from mgtscore_workers.training.observing import Observed


def fit_fusion(validation: Observed, factor_weights: list[float]) -> Fusion:
    """The probability is for a text that was as likely human as machine before it was read."""
    unweighted = Fusion([], factor_weights)
    views = zip(validation.logits, validation.tokens, strict=True)
    terms = [unweighted.terms(logits, validation.features, tokens) for logits, tokens in views]
    regression = LogisticRegression(class_weight="balanced", fit_intercept=False, max_iter=1000)
    regression.fit(np.concatenate(terms), np.tile(validation.is_machine, len(terms)))
    return Fusion(regression.coef_[0].tolist(), factor_weights)


def worst_case(samples: Sequence[Floats]) -> Floats:
    """Human scores that are at every quantile as high as any of the samples'.

    Each sample is an array of lengths by texts, so a threshold on the result holds at each length.
    """
    count = max(sample.shape[1] for sample in samples)
    ranks = np.arange(1, count + 1)
    stretched = [np.sort(sample)[:, -(-ranks * sample.shape[1] // count) - 1] for sample in samples]
    highest: Floats = np.concatenate(stretched).max(0)
    return highest
