"""What can be chosen about an evaluation."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mgtscore.corpus.layout import normalised
from mgtscore.errors import InputError
from mgtscore.metrics.pair_rules import DEFAULT_RULE, pair_rule

FPR_TARGETS = (0.05, 0.01)
GROUP_COLUMNS = ("group", "source_id", "adv_source_id")
"""The widest first: RAID's `source_id` joins a prompt's texts, with all their variants."""

_FEWEST_RESAMPLES = 100


@dataclass(frozen=True)
class Options:
    fpr: Sequence[float] = FPR_TARGETS
    by: Sequence[str] = ()
    """Columns, of the scores or the truth, for each value of which there are figures."""
    rule: str = DEFAULT_RULE
    """How the scores of a pair's texts become its answer."""
    threshold: float | None = None
    """A higher score counts as machine for accuracy and F1. None is 0.5, or the verdicts."""
    intervals: bool = False
    resamples: int = 1000
    group: str | None = None
    """The column whose rows are resampled together, in place of GROUP_COLUMNS."""
    seed: int = 0
    encoding: str = "utf-8"
    progress: Callable[[int, int], object] | None = None
    """Called with the resamples done and their total."""

    def __post_init__(self) -> None:
        rates = [self.fpr] if isinstance(self.fpr, int | float) else self.fpr
        if not len(rates) or not all(0 < rate < 1 for rate in rates):
            raise InputError(
                f"{', '.join(map(str, rates)) or 'Nothing'} can't be used as false-positive rates.",
                "Give fractions between 0 and 1, such as 0.05 for 5%.",
            )
        if self.resamples < _FEWEST_RESAMPLES:
            raise InputError(
                f"{self.resamples} resamples give no 95% interval.",
                f"Take at least {_FEWEST_RESAMPLES}.",
            )
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise InputError(f"{self.threshold} is no threshold.", "Give a score.")
        pair_rule(self.rule)
        columns = [self.by] if isinstance(self.by, str) else self.by
        object.__setattr__(self, "fpr", tuple(dict.fromkeys(map(float, rates))))
        object.__setattr__(self, "by", tuple(dict.fromkeys(map(normalised, columns))))

    @property
    def group_columns(self) -> tuple[str, ...]:
        return (normalised(self.group),) if self.group else GROUP_COLUMNS
