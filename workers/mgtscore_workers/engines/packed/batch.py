"""Windows laid end to end in one array, which may be padded to one of a few shapes."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from mgtscore_workers.engines.engine import Window

_SMALL_SIZES = (128, 256, 512, 1024)
_SIZE_STEP = 2048
# An empty slot still costs its share of each attention grid, so long windows get few.
_TOKENS_PER_SLOT = (128, 32, 8)


class Shape(NamedTuple):
    tokens: int
    slots: int
    """How many windows it has room for."""

    @classmethod
    def of(cls, windows: Sequence[Window]) -> "Shape":
        return cls(sum(map(len, windows)), len(windows))

    def holds(self, other: "Shape", longest: int) -> bool:
        """With slots left for the spare tokens, which `pack` makes into windows too."""
        return 0 <= self.tokens - other.tokens <= (self.slots - other.slots) * longest


def static_shapes(token_budget: int, longest: int) -> list[Shape]:
    """From the cheapest to the dearest."""
    sizes = [size for size in _SMALL_SIZES if size < token_budget]
    sizes += [*range(_SIZE_STEP, token_budget, _SIZE_STEP), token_budget]
    lengths = [min(length, longest) for length in _TOKENS_PER_SLOT]
    return sorted({Shape(size, -(-size // length) + 1) for size in sizes for length in lengths})


def pack(windows: Sequence[Window], shape: Shape, longest: int, pad_position: int | None) -> Tensor:
    """The ids, positions and starts of a `Batch` in one array, so that one copy moves them."""
    lengths = np.fromiter(map(len, windows), np.int32)
    ends = lengths.cumsum()
    starts = ends - lengths
    ids = np.concatenate(windows)
    if pad_position is None:
        positions = np.arange(len(ids)) - starts.repeat(lengths)
    else:
        counts = ids != pad_position
        totals = counts.cumsum()
        positions = pad_position + counts * (totals - (totals - counts)[starts].repeat(lengths))
    packed = np.zeros(2 * shape.tokens + shape.slots + 1, np.int32)
    packed[: len(ids)] = ids
    packed[shape.tokens :][: len(ids)] = positions
    # Tokens of no window would be left unwritten, and some attention kernels read past a window's
    # end and multiply by 0, which NaN survives.
    spare_ends = len(ids) + longest * np.arange(1, shape.slots - len(windows) + 1)
    packed[-shape.slots :] = np.concatenate([ends, spare_ends.clip(max=shape.tokens)])
    return torch.from_numpy(packed)


@dataclass(frozen=True)
class Batch:
    """The last slots may be empty. Their results are junk."""

    ids: Tensor
    positions: Tensor
    starts: Tensor
    """Where each slot's window starts, and then where the last ends."""
    longest: int
    """No window is longer."""

    @classmethod
    def over(cls, packed: Tensor, shape: Shape, longest: int) -> "Batch":
        ids, positions, starts = packed.split([shape.tokens, shape.tokens, shape.slots + 1])
        return cls(ids, positions, starts, longest)

    @property
    def slots(self) -> int:
        return len(self.starts) - 1

    def first_tokens(self, states: Tensor) -> Tensor:
        return states.index_select(0, self.starts[:-1].clamp(max=len(states) - 1))

    def stacks(self, states: Tensor) -> list[Tensor]:
        """Views of the states as [windows, length, ...], for each run of equally long windows."""
        runs = [(count, length) for count, length in self._runs if length]
        pieces = states.split([count * length for count, length in runs])
        return [piece.unflatten(0, run) for piece, run in zip(pieces, runs, strict=True)]

    @cached_property
    def _runs(self) -> list[tuple[int, int]]:
        lengths = (end - start for start, end in pairwise(self.starts.tolist()))
        return [(len(list(run)), length) for length, run in groupby(lengths)]
