"""What the baselines share: from a statistic to a score, and no verdict without thresholds."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import msgspec
import numpy as np

from mgtscore_workers.detectors.detector import Measures
from mgtscore_workers.detectors.fusion import Floats
from mgtscore_workers.detectors.manifest import Manifest
from mgtscore_workers.detectors.own_model import TextDetector, WindowDetector
from mgtscore_workers.engines.tokenizer import Mask, Tokenized
from mgtscore_workers.options import ModelOptions

_VERSION = 1
"""Raise it with any change to what a baseline's engine gives."""


class Baseline(WindowDetector):
    middle: float
    """The statistic whose score is 0.5."""
    slope: float
    """Of the log-odds there: negative where a low statistic means machine."""
    width = 1

    def __init__(
        self,
        options: ModelOptions,
        version: object = None,
        settings: msgspec.Struct | None = None,
        languages: list[str] | None = None,
    ) -> None:
        super().__init__(
            options,
            Manifest(kind=options.model, languages=languages),
            version=[_VERSION, version],
            width=self.width,
            # The thresholds there rest on no human text, so they accuse nobody.
            folder=Path(__file__).parent,
            settings=settings,
            calibration=[self.middle, self.slope],
        )

    def statistic(self, rows: Floats) -> Floats:
        return rows[:, 0]

    def conclude(self, rows: Floats, features: Measures) -> Floats:
        """Like the logistic function near 0.5, with tails too slow to round to 0 or 1."""
        lead = self.slope * (self.statistic(rows) - self.middle)
        return 0.5 + 0.5 * lead / np.hypot(2, lead)


class HalvesBaseline(Baseline, TextDetector):
    fewest_characters: int

    def tokenize(self, inputs: Sequence[str]) -> Tokenized:
        is_enough = [len(text) >= self.fewest_characters for text in inputs]
        return only(super().tokenize(inputs), np.array(is_enough, bool))


def only(documents: Tokenized, readable: Mask) -> Tokenized:
    """The others lose their windows, and so get an error in place of a score."""
    counts, truncated = documents.counts * readable, documents.truncated
    return replace(documents.where(readable), counts=counts, truncated=truncated)


def halves(text: str) -> tuple[str, str]:
    return text[: len(text) // 2], text[len(text) // 2 :]


def chance_for(text: str) -> np.random.Generator:
    """Seeded by the text alone, so that its score repeats."""
    return np.random.default_rng(int.from_bytes(hashlib.sha256(text.encode()).digest()))


def ratio(above: Floats, below: Floats) -> Floats:
    """0 where there is nothing to divide by."""
    return np.divide(above, below, out=np.zeros_like(above), where=below > 0)
