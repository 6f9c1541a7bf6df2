"""The rows that a command did without, and why."""

from collections import Counter

from mgtscore.metrics.notes import counted


def describe_left_out(reasons: Counter[str]) -> str:
    counts = ", ".join(f"{count:,} {reason}" for reason, count in (+reasons).most_common())
    return f"Left out {counted(reasons.total(), 'row')}: {counts}."
