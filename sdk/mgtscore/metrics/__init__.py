"""RAID's, PAN's and other tasks' metrics for any detector's scores."""

from mgtscore.metrics.comparison import compare
from mgtscore.metrics.evaluation import evaluate, evaluate_variants
from mgtscore.metrics.official_results import official
from mgtscore.metrics.options import Options
from mgtscore.metrics.pair_rules import pair_answers
from mgtscore.metrics.pan import PAN_KEYS
from mgtscore.metrics.rows import is_labelled

__all__ = [
    "PAN_KEYS",
    "Options",
    "compare",
    "evaluate",
    "evaluate_variants",
    "is_labelled",
    "official",
    "pair_answers",
]
