"""Every batch of a run, settled by the seed, so that a resumed run sees what it would have seen."""

import math
from dataclasses import dataclass

import numpy as np
import torch

from mgtscore_workers.engines.batching import pad
from mgtscore_workers.engines.tokenizer import WindowTokenizer
from mgtscore_workers.training.examples import Examples, Rows
from mgtscore_workers.training.pairs import draw_pairs
from mgtscore_workers.training.recipes import Recipe

# Texts are sorted by length among this many batches, which saves padding and cropping.
_SORTED_BATCHES = 64


@dataclass(frozen=True)
class Batches(torch.utils.data.Dataset[dict[str, torch.Tensor]]):
    examples: Examples
    recipe: Recipe
    tokenizer: WindowTokenizer
    pad_id: int
    plan: list[Rows]

    def __len__(self) -> int:
        return len(self.plan)

    def __getitem__(self, index: int) -> dict[str, torch.Tensor]:
        examples, rows, room = self.examples, self.plan[index], self.tokenizer.room
        if self.recipe.balance:
            chance = np.random.default_rng([self.recipe.seed, index])
            parts = examples.matched_crops(rows, room, chance)
        else:
            parts = [examples.ids(row)[:room] for row in rows]
        windows = list(map(self.tokenizer.framed, parts))
        ids, mask = pad(windows, max(map(len, windows)), self.pad_id)
        labels = examples.is_machine[rows].astype(np.float32)
        arrays = {"ids": ids, "mask": mask, "features": examples.features[rows], "labels": labels}
        return {name: torch.from_numpy(array) for name, array in arrays.items()}


def plan_batches(examples: Examples, rows: Rows, recipe: Recipe, epochs: float) -> list[Rows]:
    """A balanced epoch has as many pairs as the scarcer class has texts."""
    chance = np.random.default_rng(recipe.seed)
    if recipe.balance:
        scarcer = np.bincount(examples.is_machine[rows]).min()
        units = draw_pairs(examples, rows, math.ceil(epochs * scarcer), chance)
    else:
        passes = np.concatenate([chance.permutation(rows) for _ in range(math.ceil(epochs))])
        units = passes[: math.ceil(epochs * len(rows)), None]
    size = max(1, recipe.batch_size // units.shape[1])
    plan = []
    for start in range(0, len(units), size * _SORTED_BATCHES):
        chunk = units[start : start + size * _SORTED_BATCHES]
        lengths = np.minimum(examples.length[chunk].min(1), recipe.window_tokens)
        chunk = chunk[lengths.argsort(stable=True)]
        plan += [
            chunk[at : at + size].ravel() for at in chance.permutation(range(0, len(chunk), size))
        ]
    return plan
