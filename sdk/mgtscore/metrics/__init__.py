"""RAID's and PAN's metrics for any detector's scores."""

from mgtscore.metrics.evaluation import evaluate
from mgtscore.metrics.pan import PAN_KEYS
from mgtscore.metrics.rows import METRIC_COLUMNS, is_labelled
from mgtscore.metrics.streaming import evaluate_batches

__all__ = ["METRIC_COLUMNS", "PAN_KEYS", "evaluate", "evaluate_batches", "is_labelled"]
