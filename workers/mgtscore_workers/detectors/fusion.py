"""From a trained model's raw logits to one calibrated probability."""

import math
from typing import Self

import msgspec
import numpy as np
import numpy.typing as npt

from mgtscore_workers.text import compare

Floats = npt.NDArray[np.float64]
Counts = npt.NDArray[np.number]

FACTOR_NAMES = ("cosine_similarity", "hybrid_similarity", "word_overlap", "log_homoglyph_count")

# Calibration sees no lengths beyond these, so it isn't extended past them.
_SHORTEST, _USUAL, LONGEST = 32, 128, 512
# Log-odds approach this and never reach it, so that no two scores round to the same 1.0.
_MOST_LOG_ODDS = 30


class Fusion(msgspec.Struct, forbid_unknown_fields=True):
    weights: list[float]
    """One for each column of `terms`."""
    factor_weights: list[float] = []
    """The part of the head that reads the factors. It is added to the encoder's logit."""

    @classmethod
    def blank(cls, views: int) -> Self:
        return cls([0.0] * 2 * (views + 1))

    def scores(self, logits: Floats, features: Floats, tokens: Counts) -> Floats:
        log_odds = self.log_odds(logits, features, tokens)
        bounded = _MOST_LOG_ODDS * np.tanh(log_odds / _MOST_LOG_ODDS)
        return np.asarray(1 / (1 + np.exp(-bounded)))

    def log_odds(self, logits: Floats, features: Floats, tokens: Counts) -> Floats:
        return self.terms(logits, features, tokens) @ self.weights

    def terms(self, logits: Floats, features: Floats, tokens: Counts) -> Floats:
        """Each logit and a constant, and the same times the log of the length.

        A mean logit over many tokens is surer than an equal one over few.
        """
        views = np.column_stack([logits, np.ones(len(logits))])
        if self.factor_weights:
            views[:, 0] += features.reshape(-1, len(FACTOR_NAMES)) @ self.factor_weights
        length = np.log(np.clip(tokens, _SHORTEST, LONGEST) / _USUAL)
        return np.hstack([views, views * length[:, None]])


def factor_features(raw: str, model_input: str, homoglyphs: int) -> tuple[float, ...]:
    """The DistilBERT paper's four factors: how far preprocessing moved a text."""
    moved = compare(raw, model_input)
    similarities = moved.cosine_similarity, moved.hybrid_similarity, moved.word_overlap
    return *similarities, math.log1p(homoglyphs)
