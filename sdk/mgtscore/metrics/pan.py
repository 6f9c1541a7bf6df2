"""The five metrics of PAN's Voight-Kampff task, and their mean."""

from statistics import fmean

import numpy as np

from mgtscore.metrics.columns import Floats, Mask
from mgtscore.metrics.ranking import humans_outranked, ratio

PAN_KEYS = ("roc-auc", "brier", "c@1", "f1", "f05u", "mean")
NON_ANSWER = 0.5


def pan_metrics(answers: Floats, is_positive: Mask) -> dict[str, float | None]:
    """PAN's six figures, unrounded, for answers from 0 to 1; None where one is undefined."""
    positives, negatives = np.sort(answers[is_positive]), np.sort(answers[~is_positive])
    cases = len(answers)
    unanswered = _count(answers == NON_ANSWER)
    true_pos = _count(positives > NON_ANSWER)
    false_neg = _count(positives < NON_ANSWER)
    false_pos = _count(negatives > NON_ANSWER)
    correct = true_pos + _count(negatives < NON_ANSWER)
    squared_error = np.square(1 - positives).sum() + np.square(negatives).sum()

    five = [
        ratio(humans_outranked(negatives, positives).sum(), len(positives) * len(negatives)),
        ratio(cases - squared_error, cases),
        ratio(correct + unanswered * (correct / cases), cases),
        ratio(2 * true_pos, true_pos + false_pos + len(positives)),
        ratio(1.25 * true_pos, 1.25 * true_pos + 0.25 * (false_neg + unanswered) + false_pos),
    ]
    defined = [figure for figure in five if figure is not None]
    mean = fmean(defined) if len(defined) == len(five) else None
    return dict(zip(PAN_KEYS, [*five, mean], strict=True))


def _count(cases: Mask) -> int:
    return int(np.count_nonzero(cases))
