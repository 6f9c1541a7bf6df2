"""AUROC and TPR at a fixed FPR by RAID's method, overall and by slice."""

from collections.abc import Sequence
from typing import TypedDict

import numpy as np

from mgtscore.metrics.columns import Categories, Floats, Ints
from mgtscore.metrics.ranking import humans_outranked, ratio
from mgtscore.metrics.rows import Rows
from mgtscore.metrics.thresholds import fit_thresholds


class Slice(TypedDict):
    machine: int
    """The slice's machine rows that have a score."""
    auroc: float | None
    tpr: dict[str, float | None]


class Slicer:
    """Judges each machine row once, so that a slice's figures are only sums over its rows."""

    def __init__(self, rows: Rows, rates: Sequence[float], notes: list[str]) -> None:
        # NaN sorts last. From here on every subset of the rows is in ascending order too.
        rows = rows.take(np.argsort(rows.score)[: np.count_nonzero(rows.is_scored)])
        rows_of_domain = _group(rows.domain)
        self.thresholds = fit_thresholds(rows, rows_of_domain, rates, notes)

        machine = self._machine = rows.take(rows.is_machine)
        self._has_threshold = (self.thresholds.humans > 0)[machine.domain.codes]
        self._flagged = [
            machine.score >= of_domain[machine.domain.codes]
            for of_domain in self.thresholds.score.T
        ]
        self._humans = rows.domain.count(~rows.is_machine)
        self._outranked = humans_outranked(rows.score[~rows.is_machine], machine.score)
        self._outranked_in_domain = np.array(
            [_outranked_within(rows, members) for members in rows_of_domain]
        )

    def overall(self) -> Slice:
        everything = Categories(["all"], np.zeros(len(self._machine.score), np.uint8))
        return self._against_all_humans(everything)["all"]

    def by_domain(self) -> dict[str, Slice]:
        return self._slices(self._machine.domain, self._outranked_in_domain, self._humans)

    def by_attack(self) -> dict[str, Slice]:
        return self._against_all_humans(self._machine.attack)

    def by_generator(self) -> dict[str, Slice]:
        return self._against_all_humans(self._machine.generator)

    def _against_all_humans(self, by: Categories) -> dict[str, Slice]:
        outranked = np.bincount(by.codes, self._outranked, len(by.names)).astype(np.float64)
        return self._slices(by, outranked, np.full(len(by.names), self._humans.sum()))

    def _slices(self, by: Categories, outranked: Floats, humans: Ints) -> dict[str, Slice]:
        machine = np.bincount(by.codes, minlength=len(by.names))
        judged = by.count(self._has_threshold)
        flagged = np.column_stack([by.count(flags) for flags in self._flagged])
        return {
            name: Slice(
                machine=int(machine[i]),
                auroc=ratio(outranked[i], machine[i] * humans[i]),
                tpr=self.thresholds.by_rate(flagged[i], judged[i]),
            )
            for i, name in enumerate(by.names)
        }


def _group(by: Categories) -> list[Ints]:
    """The positions of each name's rows, in their order."""
    ends = np.bincount(by.codes, minlength=len(by.names)).cumsum()
    return list(np.split(np.argsort(by.codes, kind="stable"), ends[:-1]))


def _outranked_within(rows: Rows, members: Ints) -> float:
    score, is_machine = rows.score[members], rows.is_machine[members]
    return float(humans_outranked(score[~is_machine], score[is_machine]).sum())
