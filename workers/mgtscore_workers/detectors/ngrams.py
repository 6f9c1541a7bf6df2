"""A second view of a window: a linear model over hashed n-grams of its tokens.

It reads the tokens themselves, and their skeleton: the common tokens with a placeholder for each
other one. The skeleton keeps a text's phrasing and loses its topic.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import numpy.typing as npt
from safetensors import SafetensorError
from safetensors.numpy import load_file, save_file

from mgtscore.errors import ModelError
from mgtscore_workers.engines.engine import Window

NGRAMS_FILE = "ngrams.safetensors"

_BITS = 19
BUCKETS = 2**_BITS

_TOKEN_ORDERS = (1, 2)
_SKELETON_ORDERS = (2, 3, 4)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_WINDOWS_AT_ONCE = 512


class Features(NamedTuple):
    """A sparse matrix of windows by buckets."""

    rows: npt.NDArray[np.int64]
    buckets: npt.NDArray[np.int64]
    values: npt.NDArray[np.float64]


@dataclass(frozen=True)
class NgramModel:
    skeleton: npt.NDArray[np.int32]
    """What stands for each token of the vocabulary."""
    rarity: npt.NDArray[np.float16]
    """Each bucket's inverse document frequency."""
    weights: npt.NDArray[np.float16]
    """For each bucket. With more than two classes, a row of them for each class."""

    @classmethod
    def read(cls, path: Path) -> Self:
        try:
            return cls(**load_file(path))
        except (SafetensorError, TypeError) as error:
            raise ModelError(f"{path} is damaged: {error}.", "Fetch it again.") from None

    def write(self, path: Path) -> None:
        save_file(vars(self), path)

    def logits(self, windows: Sequence[Window]) -> npt.NDArray[np.float32]:
        weights = np.atleast_2d(self.weights)
        logits = np.empty((len(windows), len(weights)), np.float32)
        for start in range(0, len(windows), _WINDOWS_AT_ONCE):
            part = windows[start : start + _WINDOWS_AT_ONCE]
            rows, buckets, values = self.features(part)
            for column, own in zip(logits[start : start + len(part)].T, weights, strict=True):
                column[:] = np.bincount(rows, values * own[buckets])
        return logits

    def features(self, windows: Sequence[Window]) -> Features:
        """TF-IDF with logarithmic counts, of unit length for each window."""
        ids = np.concatenate(windows)
        owners = np.repeat(np.arange(len(windows)), list(map(len, windows)))
        keys = [
            *_keys(ids, owners, _TOKEN_ORDERS, seed=1),
            *_keys(self.skeleton[ids], owners, _SKELETON_ORDERS, seed=2**32),
        ]
        found, counts = np.unique(np.concatenate(keys), return_counts=True)
        rows, buckets = np.divmod(found, BUCKETS)
        values = (1 + np.log(counts)) * self.rarity[buckets]
        lengths = np.sqrt(np.bincount(rows, values * values))
        return Features(rows, buckets, values / np.maximum(lengths, 1)[rows])


def _keys(
    ids: Window, owners: npt.NDArray[np.int64], orders: tuple[int, ...], seed: int
) -> Iterator[npt.NDArray[np.int64]]:
    """Each n-gram that lies within one window, as that window's number and the n-gram's bucket."""
    hashes = np.full(len(ids), seed, np.uint64)
    for order in range(1, max(orders) + 1):
        last = ids[order - 1 :].astype(np.uint64)
        hashes = hashes[: len(last)]
        hashes = ((hashes ^ (hashes >> 29)) + last) * _MULTIPLIER
        if order in orders:
            keys = owners[: len(last)] * BUCKETS + (hashes >> (64 - _BITS)).astype(np.int64)
            yield keys[owners[: len(last)] == owners[order - 1 :]]
