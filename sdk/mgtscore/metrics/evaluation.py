"""From scores to every figure, with notes on whatever limits one."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from mgtscore.errors import InputError
from mgtscore.metrics.classes import measure_classes
from mgtscore.metrics.detection import measure_detection
from mgtscore.metrics.flags import measure_flags
from mgtscore.metrics.loading import Extras, Loaded, load
from mgtscore.metrics.options import Options
from mgtscore.metrics.pan import PAN_KEYS, spread
from mgtscore.metrics.raid import pin_false_positives
from mgtscore.metrics.resampling import intervals, number_groups
from mgtscore.metrics.rows import Rows
from mgtscore.metrics.sources import Tabular

MEASURES = {"detection": measure_detection, "classes": measure_classes, "unlabelled": measure_flags}


def evaluate(scores: Tabular, truth: Tabular | None = None, **options: Any) -> dict[str, Any]:
    """Every figure that the input allows, as JSON-safe data laid out in docs/evaluation.md.

    Labels come from `truth`, matched by id, or else from `scores` itself. `options` are the fields
    of `Options`. An undefined figure is None, and `notes` says why. Raises InputError for input
    that can't be read without a guess.
    """
    chosen = Options(**options)
    loaded = load(scores, truth, chosen, Extras())
    if not chosen.intervals:
        loaded.frame.arrays.pop("id", None)
    return evaluate_loaded(loaded, chosen)[0]


def evaluate_loaded(loaded: Loaded, options: Options) -> tuple[dict[str, Any], Rows]:
    """The result, and the sorted rows behind it."""
    notes, rows_read = loaded.notes, loaded.frame.size
    coverage = _coverage(loaded)
    rows = Rows.of(loaded.frame, notes)
    coverage["unlabelled"] = rows_read if rows.task == "unlabelled" else rows_read - rows.size
    rows.sort()
    measure = MEASURES[rows.task]
    result = measure(rows, options, notes)
    resampling = None
    if options.intervals:
        resampling = number_groups(rows, options, notes)
        if rows.task == "detection":
            pin_false_positives(rows, options.fpr)
        resampling["figures"] = intervals(rows, lambda r: measure(r, options, []), result, options)
    if result.get("pan") and loaded.pair_rule:
        result["pan"]["rule"] = loaded.pair_rule
    closing = {"task": rows.task, "coverage": coverage, "intervals": resampling, "notes": notes}
    return result | closing, rows


def _coverage(loaded: Loaded) -> dict[str, int]:
    frame = loaded.frame
    is_undecided = frame.column("verdict").equals("undecided")
    return {
        "rows": frame.size,
        "missing": loaded.missing,
        "failed": int(np.count_nonzero(loaded.is_empty & ~is_undecided)) - loaded.missing,
        "undecided": int(np.count_nonzero(is_undecided)),
        "unmatched": loaded.unmatched,
    }


def evaluate_variants(
    variants: Mapping[str, tuple[Tabular, Tabular | None]], **options: Any
) -> dict[str, Any]:
    """PAN's figures for each named pair of scores and truth, their average, and their spread."""
    results, notes = {}, []
    for name, (scores, truth) in variants.items():
        try:
            result = evaluate(scores, truth, **options)
        except InputError as error:
            raise InputError(f"{name}: {error.cause}", error.remedy) from None
        if result.get("mean") is None:
            raise InputError(
                f"{name} has no PAN mean.", "A variant needs probabilities, and both labels."
            )
        results[name] = result
        counts = result["coverage"]
        lacking = ("missing", "failed", "unmatched", "unlabelled")
        if gaps := ", ".join(f"{counts[key]:,} {key}" for key in lacking if counts[key]):
            notes.append(f"Rows of {name}: {gaps}.")
        if result["roc-auc"] < 0.5:
            notes.append(f"The roc-auc of {name} is below 0.5: its scores look flipped.")
    if not results:
        raise InputError("There are no variants to evaluate.", "Give at least one.")
    return {
        **{key: float(np.mean([each[key] for each in results.values()])) for key in PAN_KEYS},
        "task": "variants",
        "spread": spread(results.values()),
        "variants": results,
        "notes": notes,
    }
