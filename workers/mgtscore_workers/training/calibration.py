"""Makes a model's score a probability, and finds how high human texts score."""

from collections.abc import Sequence

import numpy as np
import numpy.typing as npt
from sklearn.linear_model import LogisticRegression

from mgtscore_workers.detectors.fusion import Floats, Fusion
from mgtscore_workers.training.observing import Observed


def fit_fusion(validation: Observed, factor_weights: list[float]) -> Fusion:
    """The probability is for a text that was as likely human as machine before it was read."""
    unweighted = Fusion([], factor_weights)
    views = zip(validation.logits, validation.tokens, strict=True)
    terms = [unweighted.terms(logits, validation.features, tokens) for logits, tokens in views]
    return Fusion(fit_weights(np.concatenate(terms), validation), factor_weights)


def fit_weights(terms: Floats, observed: Observed) -> list[float]:
    """`terms` has a row for each of the observed texts, at one length after another."""
    is_machine = np.tile(observed.is_machine, len(observed.tokens))
    regression = LogisticRegression(fit_intercept=False, max_iter=1000).fit(
        terms, is_machine, _balancing(is_machine, observed.tokens.ravel())
    )
    return list(map(float, regression.coef_[0]))


def _balancing(is_machine: npt.NDArray[np.bool_], tokens: npt.NDArray[np.int64]) -> Floats:
    """Weights that make the classes equally common at every length."""
    bands = (2 * np.log2(tokens)).astype(int)
    counts = np.bincount(2 * bands + is_machine, minlength=2 * bands.max() + 2).reshape(-1, 2)
    # Where a class is rare, both count for little.
    scarcer = counts.min(1) if counts.min(1).any() else counts.max(1)
    weights: Floats = scarcer[bands] / counts[bands, is_machine.astype(int)]
    return weights


def worst_case(samples: Sequence[Floats]) -> Floats:
    """Human scores that are at every quantile as high as any of the samples'.

    Each sample is an array of lengths by texts, so a threshold on the result holds at each length.
    """
    count = max(sample.shape[1] for sample in samples)
    ranks = np.arange(1, count + 1)
    stretched = [np.sort(sample)[:, -(-ranks * sample.shape[1] // count) - 1] for sample in samples]
    highest: Floats = np.concatenate(stretched).max(0)
    return highest
