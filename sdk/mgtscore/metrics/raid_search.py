"""The RAID leaderboard's search for a threshold, down to its floating-point arithmetic."""

from typing import NamedTuple

from mgtscore.metrics.columns import Floats

TOLERANCE = 0.0005

_PROBES = 50
_FIRST_STEP = 0.5
_WRONG_WAY = 0.01


class Probe(NamedTuple):
    threshold: float
    fpr: float


def search_threshold(human: Floats, mean: float, target: float) -> Probe | None:
    """On ascending scores. None where no probe flagged a row, at which the leaderboard fails."""
    probes: list[Probe] = []
    threshold, step, last_gap = mean, _FIRST_STEP, None
    for _ in range(_PROBES):
        # As 1 - accuracy, which is just above 0.05 for 10 rows in 200.
        probe = Probe(threshold, 1 - int(human.searchsorted(threshold)) / len(human))
        gap = target - probe.fpr
        if abs(gap) <= TOLERANCE:
            return probe
        if last_gap is not None and (gap < 0) != (last_gap < 0):
            step /= -2
        elif last_gap is not None and abs(gap) - abs(last_gap) > _WRONG_WAY:
            step = -step
        probes.append(probe)
        threshold, last_gap = threshold + step, gap
    if below := [probe for probe in probes if 0 < probe.fpr <= target]:
        return min(below, key=lambda probe: (-probe.fpr, probe.threshold))
    above = (probe for probe in probes if probe.fpr > target)
    return min(above, key=lambda probe: (probe.fpr, -probe.threshold), default=None)
