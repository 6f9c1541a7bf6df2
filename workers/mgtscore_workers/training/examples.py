"""A corpus as training examples: their tokens on disk, and a few numbers for each in memory."""

from dataclasses import dataclass, field, fields
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
import numpy.typing as npt

from mgtscore_workers.engines.engine import Window

Rows = npt.NDArray[np.intp]
"""Positions among the examples."""

TOKENS_FILE = "tokens.bin"


@dataclass(frozen=True)
class Examples:
    folder: Path = field(repr=False)
    start: npt.NDArray[np.int64]
    length: npt.NDArray[np.int64]
    is_machine: npt.NDArray[np.bool_]
    is_revised: npt.NDArray[np.bool_]
    """A human text that a model rewrote."""
    source: npt.NDArray[np.int32]
    group: npt.NDArray[np.int32]
    """Shared by all variants of a text, and all texts on its prompt."""
    plainness: npt.NDArray[np.float32]
    """The mean log-frequency of its tokens: high for a small, common vocabulary."""
    features: npt.NDArray[np.float32]
    source_names: npt.NDArray[np.str_]
    languages: npt.NDArray[np.str_]

    def __len__(self) -> int:
        return len(self.start)

    def save(self, path: Path) -> None:
        np.savez(path, **{each.name: getattr(self, each.name) for each in fields(self)[1:]})

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as arrays:
            return cls(path.parent, **arrays)

    def ids(self, row: int) -> Window:
        return np.asarray(self._tokens[self.start[row] : self.start[row] + self.length[row]])

    def crop(self, row: int, length: int, chance: np.random.Generator) -> Window:
        """A random stretch. It favours the text's two ends, which every scored text has."""
        ids = self.ids(row)
        slack, overhang = max(0, len(ids) - length), length // 4
        start = np.clip(chance.integers(-overhang, slack + overhang + 1), 0, slack)
        return ids[start : start + length]

    @cached_property
    def _tokens(self) -> Window:
        return np.memmap(self.folder / TOKENS_FILE, np.int32, "r")
