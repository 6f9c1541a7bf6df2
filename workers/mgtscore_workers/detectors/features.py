"""What a trained model's head reads beside the embedding: the factors, then linguistic features."""

import math
from collections.abc import Sequence
from typing import Self

import msgspec
import numpy as np

from mgtscore_workers.detectors.fusion import Floats
from mgtscore_workers.text import compare
from mgtscore_workers.text.linguistics import linguistic_features
from mgtscore_workers.text.tagger import Tagger

# The head is linear, so one freak value, as of a text that is all digits, would decide its score.
_MOST_SPREADS = 3


class Scaling(msgspec.Struct, forbid_unknown_fields=True):
    """Of the linguistic features, in the corpus that a model was trained on."""

    means: list[float]
    spreads: list[float]

    @classmethod
    def of(cls, features: Floats) -> Self:
        spreads = features.std(0)
        return cls(features.mean(0).tolist(), np.where(spreads > 0, spreads, 1).tolist())

    def apply(self, features: Floats) -> Floats:
        """To the last columns."""
        factors, own = np.hsplit(features, [-len(self.means)])
        scaled = ((own - self.means) / self.spreads).clip(-_MOST_SPREADS, _MOST_SPREADS)
        return np.hstack([factors, scaled])


def head_features(
    raw: str, model_input: str, homoglyphs: int, factors: bool, tagger: Tagger | None
) -> Sequence[float]:
    return (
        *(_factor_features(raw, model_input, homoglyphs) if factors else ()),
        *(linguistic_features(raw, tagger) if tagger else ()),
    )


def _factor_features(raw: str, model_input: str, homoglyphs: int) -> tuple[float, ...]:
    """The DistilBERT paper's four factors: how far preprocessing moved a text."""
    moved = compare(raw, model_input)
    similarities = moved.cosine_similarity, moved.hybrid_similarity, moved.word_overlap
    return *similarities, math.log1p(homoglyphs)
