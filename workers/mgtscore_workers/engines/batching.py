"""Windows in, batches of few shapes out."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mgtscore_workers.engines.engine import Matrix, Window


class Batch(NamedTuple):
    rows: list[int]
    """Which of the windows it holds."""
    ids: Matrix
    mask: Matrix


@dataclass(frozen=True)
class Batcher:
    """Pads each window by its own length alone, so that its batch mates can't move its score."""

    token_budget: int
    length_step: int
    window_tokens: int
    pad_id: int

    def cut(self, windows: Sequence[Window]) -> Iterator[Batch]:
        """Longest first, so that the lanes finish together."""
        by_width: defaultdict[int, list[int]] = defaultdict(list)
        for row, window in enumerate(windows):
            width = len(window) + -len(window) % self.length_step
            by_width[min(width, self.window_tokens)].append(row)
        for width, rows in sorted(by_width.items(), reverse=True):
            height = max(1, self.token_budget // width)
            for start in range(0, len(rows), height):
                own = rows[start : start + height]
                yield Batch(own, *pad([windows[row] for row in own], width, self.pad_id))


def pad(windows: Sequence[Window], width: int, pad_id: int) -> tuple[Matrix, Matrix]:
    """The token ids, and their mask."""
    mask = np.arange(width) < np.array([[len(window)] for window in windows])
    ids = np.full(mask.shape, pad_id, np.int64)
    ids[mask] = np.concatenate(windows)
    return ids, mask.astype(np.int64)
