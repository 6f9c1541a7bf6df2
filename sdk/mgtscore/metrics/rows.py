"""The labelled rows of a table, as plain arrays."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from mgtscore.errors import InputError
from mgtscore.metrics.columns import (
    MACHINE,
    UNKNOWN,
    UNLABELLED,
    Categories,
    Floats,
    Ints,
    Mask,
    read_classes,
    read_numbers,
)
from mgtscore.metrics.notes import counted

LABEL_COLUMNS = ("label", "model")
SLICE_COLUMNS = ("domain", "attack", "model")
METRIC_COLUMNS = ("id", "part", "score", "verdict", "label", "is_human", *SLICE_COLUMNS)
"""Every column that `evaluate` reads, from the scores or from the truth."""


def is_labelled(column_names: Iterable[str]) -> bool:
    """Whether a table with these columns can be evaluated without a truth table."""
    return any(name in LABEL_COLUMNS for name in column_names)


@dataclass(frozen=True)
class Rows:
    score: Floats
    """NaN where a row has none."""
    is_machine: Mask
    is_attacked: Mask
    called_machine: Mask
    domain: Categories
    attack: Categories
    generator: Categories

    @cached_property
    def is_scored(self) -> Mask:
        return ~np.isnan(self.score)

    def take(self, rows: Ints | Mask) -> "Rows":
        return Rows(
            self.score[rows],
            self.is_machine[rows],
            self.is_attacked[rows],
            self.called_machine[rows],
            self.domain.take(rows),
            self.attack.take(rows),
            self.generator.take(rows),
        )


def read_rows(table: pa.Table, notes: list[str]) -> Rows:
    """Read a table that has scores and labels; rows without a label are noted and left out."""
    generator = Categories.read(table, "model", blank=UNKNOWN)
    classes = read_classes(table, generator)
    labelled = classes != UNLABELLED
    if not labelled.any():
        raise InputError(
            "No row has a label." if table.num_rows else "There are no rows to evaluate.",
            "Metrics need a `label` column or RAID's `model` column, beside the scores or in "
            "a file given with --truth.",
        )
    attack = Categories.read(table, "attack", blank="none")
    has_domains = "domain" in table.column_names
    rows = Rows(
        score=read_numbers(table, "score"),
        is_machine=classes == MACHINE,
        is_attacked=~attack.equals("none"),
        called_machine=Categories.read(table, "verdict").equals("machine"),
        domain=Categories.read(table, "domain", blank=UNKNOWN if has_domains else "all"),
        attack=attack,
        generator=generator,
    )
    if unlabelled := int(np.count_nonzero(~labelled)):
        notes.append(f"No label for {counted(unlabelled, 'row')}: left out of every figure.")
        return rows.take(labelled)
    return rows
