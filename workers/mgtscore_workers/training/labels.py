"""A corpus's classes: human and machine, or any others that its labels name."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from mgtscore.errors import InputError
from mgtscore.metrics.classes import BINARY
from mgtscore.metrics.columns import (
    CLASS_OF_LABEL,
    HUMAN,
    UNKNOWN,
    UNLABELLED,
    Categories,
    classes_of,
    is_binary,
)
from mgtscore_workers.detectors.labels import means_human

HUMAN_CLASS = BINARY[HUMAN]
MOST_CLASSES = 100


def read_labels(table: pa.Table, attribute: bool) -> list[str]:
    """Each row's label, or to `attribute` its generator. It is empty where the row has none."""
    rows = zip(cells(table, "label"), cells(table, "model"), strict=True)
    return [_label(label, generator, attribute) for label, generator in rows]


def name_classes(labels: Sequence[str], attribute: bool) -> Categories:
    """From all of a corpus's labels that aren't empty. Detection's names are always BINARY."""
    found = Categories.of(labels, np.arange(len(labels)))
    if not attribute and (is_binary(found) or len(found.names) <= len(BINARY)):
        return Categories(list(BINARY), classes_of(found, Categories.constant("", len(labels))))
    names = [HUMAN_CLASS if means_human(name) else name for name in found.names]
    found = Categories.of(names, found.codes)
    if not len(BINARY) < len(found.names) <= MOST_CLASSES:
        column = "model" if attribute else "label"
        raise InputError(
            f"Attribution takes 3 to {MOST_CLASSES} classes, and the `{column}` column names "
            f"{len(found.names):,}.",
            "Check that column." if attribute else "Check --label-column.",
        )
    return found


def no_labels(attribute: bool) -> InputError:
    if attribute:
        return InputError("No row names its generator.", "--attribute needs a `model` column.")
    return InputError(
        "No row has a label.",
        "Training needs a `label` column, RAID's `model` column, or --label-column.",
    )


def cells(table: pa.Table, column: str) -> list[str]:
    found = Categories.read(table, column)
    return [found.names[code] for code in found.codes]


def _label(label: str, generator: str, attribute: bool) -> str:
    meaning = CLASS_OF_LABEL.get(label.lower())
    if meaning != UNLABELLED and not attribute:
        return label
    if meaning == HUMAN or generator.lower() == "human":
        return HUMAN_CLASS
    if generator in ("", UNKNOWN):
        return ""
    return generator if attribute else "machine"
