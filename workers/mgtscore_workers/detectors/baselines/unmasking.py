"""Unmasking: how long a classifier tells a text's halves apart as it loses its best features."""

from collections import Counter

import numpy as np

from mgtscore_workers.detectors.baselines.baseline import HalvesBaseline, chance_for, halves, ratio
from mgtscore_workers.detectors.fusion import Floats
from mgtscore_workers.detectors.own_model import ReadTexts
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.engines.tokenizer import Mask

CHUNKS = 60
CHUNK_TRIGRAMS = 700
FEATURES = 200
ROUNDS = 35
FOLDS = 10
DROPPED = 4

_BOLD_STEPS, _MOST_STEPS = 20, 1000
_TIE_BREAK = 0.5 / (2 * CHUNKS * ROUNDS)
"""Half of what one chunk adds to the mean accuracy."""


class Unmasking(HalvesBaseline):
    fewest_characters = 6
    middle, slope = 0.92, -3.0
    width = 2
    batch_bytes = 1  # Even a short text takes hundreds of fits.

    def reader(self, device: Device) -> ReadTexts:
        return lambda texts: [curves(chunks_of(text)).mean(axis=0) for text in texts]

    def statistic(self, rows: Floats) -> Floats:
        """Many short texts have an accuracy of 1 throughout. Their margins still differ."""
        accuracy, margin = rows.T
        untied: Floats = accuracy + _TIE_BREAK * margin / (1 + np.abs(margin))
        return untied


def chunks_of(text: str) -> Floats:
    """The commonest trigrams' counts in each chunk: the first half's chunks, then the second's."""
    sides = [Counter(half[at : at + 3] for at in range(len(half) - 2)) for half in halves(text)]
    trigrams = [trigram for trigram, _ in (sides[0] + sides[1]).most_common(FEATURES)]
    chance, chunks = chance_for(text), []
    for side in sides:
        counts = [side[trigram] for trigram in trigrams]
        shares = np.array([*counts, side.total() - sum(counts)]) / side.total()
        # The counts that drawing trigrams with replacement would give.
        chunks.append(chance.multinomial(CHUNK_TRIGRAMS, shares, CHUNKS)[:, :-1])
    return np.vstack(chunks, dtype=np.float64)


def curves(chunks: Floats) -> Floats:
    """For each round, the held-out chunks' accuracy and their mean distance from the boundary."""
    sides = np.repeat([1.0, -1.0], len(chunks) // 2)
    is_held = np.arange(len(chunks)) % FOLDS == np.arange(FOLDS)[:, None]
    # Not `@`, whose threads would compete with the lanes. The 1 is the intercept's feature.
    kernel = np.einsum("if,jf->ij", chunks, chunks) + 1
    duals = ~is_held * sides
    points: list[tuple[float, float]] = []
    while len(points) < ROUNDS and chunks.shape[1]:
        starts = zip(~is_held, duals != 0, strict=True)
        duals = np.array([fit_svm(kernel, sides, trains, guess) for trains, guess in starts])
        weights = duals @ chunks
        lengths = np.linalg.norm(weights, axis=1, keepdims=True)
        places = (ratio(duals @ kernel, lengths) * is_held).sum(axis=0)
        points.append((np.mean((places > 0) == (sides > 0)), np.mean(places * sides)))
        strongest = np.argsort(-np.abs(weights.sum(axis=0)), kind="stable")[:DROPPED]
        kernel -= chunks[:, strongest] @ chunks[:, strongest].T
        chunks = np.delete(chunks, strongest, axis=1)
    return np.array(points)


def fit_svm(kernel: Floats, sides: Floats, trains: Mask, guess: Mask) -> Floats:
    """Each chunk's signed weight in the SVM that scikit-learn's `LinearSVC()` approximates.

    With the squared hinge loss, the support vectors give the weights by one linear system. Those
    of the round before are nearly right, so a few corrections take the place of a whole fit.
    """
    is_support = guess.copy()
    for step in range(_MOST_STEPS):
        rows = np.flatnonzero(is_support)
        system = kernel[rows][:, rows]
        system.flat[:: len(rows) + 1] += 0.5  # 1 / 2C
        duals = np.zeros(len(sides))
        duals[rows] = np.linalg.solve(system, sides[rows])
        is_wrong = np.where(is_support, duals * sides < 0, trains & (kernel @ duals * sides < 1))
        if not is_wrong.any():
            break
        # Correcting all at once can go round in a circle. The first alone can't.
        is_support[is_wrong if step < _BOLD_STEPS else is_wrong.argmax()] ^= True
    return duals
