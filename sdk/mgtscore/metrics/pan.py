"""The five metrics of PAN's Voight-Kampff task, and their mean."""

from collections.abc import Iterable, Mapping
from statistics import fmean
from typing import Any

import numpy as np

from mgtscore.metrics.columns import Floats, Mask
from mgtscore.metrics.ranking import humans_outranked, ratio

PAN_KEYS = ("roc-auc", "brier", "c@1", "f1", "f05u", "mean")
NON_ANSWER = 0.5

_QUANTILES = {"minimum": 0, "25%": 0.25, "median": 0.5, "75%": 0.75, "maximum": 1}


def outside_unit_range(score: Floats) -> int:
    return _count((score < 0) | (score > 1))


def pan_metrics(answers: Floats, is_positive: Mask) -> dict[str, float | None]:
    """PAN's six figures, unrounded, and None where one is undefined. NaN is a non-answer."""
    positives, negatives = _ordered(answers[is_positive]), _ordered(answers[~is_positive])
    cases = len(answers)
    unanswered = _count(positives == NON_ANSWER) + _count(negatives == NON_ANSWER)
    true_pos = _count(positives > NON_ANSWER)
    false_neg = _count(positives < NON_ANSWER)
    false_pos = _count(negatives > NON_ANSWER)
    correct = true_pos + _count(negatives < NON_ANSWER)
    outranked = humans_outranked(negatives, positives).sum()
    positives -= 1
    squared_error = sum(np.square(each, out=each).sum() for each in (positives, negatives))

    # Each is computed in the organisers' order of operations, which decides a rounding tie.
    five = [
        ratio(outranked, len(positives) * len(negatives)),
        float(1 - squared_error / cases) if cases else None,
        (1 / cases) * (correct + unanswered * correct / cases) if cases else None,
        ratio(2 * true_pos, true_pos + false_pos + len(positives)),
        ratio(1.25 * true_pos, 1.25 * true_pos + 0.25 * (false_neg + unanswered) + false_pos),
    ]
    defined = [figure for figure in five if figure is not None]
    mean = fmean(defined) if len(defined) == len(five) else None
    return dict(zip(PAN_KEYS, [*five, mean], strict=True))


def spread(variants: Iterable[Mapping[str, Any]]) -> dict[str, float] | None:
    """The minimum, quartiles and maximum of the variants that have a `mean`."""
    means = [each["mean"] for each in variants if each["mean"] is not None]
    return {name: float(np.quantile(means, q)) for name, q in _QUANTILES.items()} if means else None


def _ordered(answers: Floats) -> Floats:
    answers[np.isnan(answers)] = NON_ANSWER
    answers.sort()
    return answers


def _count(cases: Mask) -> int:
    return int(np.count_nonzero(cases))
