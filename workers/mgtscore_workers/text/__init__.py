"""Undoes attacks on a text before a model reads it, and measures how much there was to undo."""

from mgtscore_workers.options import PROFILES
from mgtscore_workers.text.factors import UNTAMPERED, Factors, compare
from mgtscore_workers.text.profiles import analyses, analyze, preprocess, profile_version

__all__ = [
    "PROFILES",
    "UNTAMPERED",
    "Factors",
    "analyses",
    "analyze",
    "compare",
    "preprocess",
    "profile_version",
]
