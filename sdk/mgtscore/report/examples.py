"""The texts that a detector got most wrong."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from mgtscore.corpus import Corpus
from mgtscore.errors import InputError
from mgtscore.metrics.columns import Categories, Mask
from mgtscore.metrics.flags import flagged
from mgtscore.metrics.keys import BLANK, Keys, read_keys, with_parts
from mgtscore.metrics.rows import Rows
from mgtscore.metrics.thresholds import fit_thresholds
from mgtscore.report.wording import printable, rate_name

_EXAMPLES = 10
_CHARACTERS = 1200
_NAME_CHARACTERS = 80
_DETAILS = ("part", "domain", "model", "attack", "verdict")


@dataclass(frozen=True)
class Example:
    id: str
    score: float
    details: list[str]
    text: str | None
    """None if the texts lack its id."""


@dataclass(frozen=True)
class Examples:
    title: str
    caption: str
    examples: list[Example]


def worst(rows: Rows, rate: float, threshold: float | None, texts: Corpus) -> list[Examples]:
    """Of sorted rows. It reads the texts once, and keeps only those that it shows."""
    if rows.task == "classes" or "id" not in rows.arrays:
        raise InputError("Texts are shown for scores that have ids.", "Leave out --texts.")
    rows = rows.scored()
    if rows.task == "detection":
        thresholds = fit_thresholds(rows, [rate], [])
        (is_flagged,), at_rate = thresholds.flags(rows), f"at {rate_name(str(rate))} FPR"
        is_missed = rows.is_machine & ~is_flagged & thresholds.covers(rows)
        kinds = [
            (
                "Worst false positives",
                f"human rows flagged {at_rate}",
                ~rows.is_machine & is_flagged,
                -1,
            ),
            ("Worst misses", f"machine rows missed {at_rate}", is_missed, 1),
        ]
    else:
        kinds = [("Highest scores", "flagged rows", flagged(rows, threshold)[0], -1)]
    keys = with_parts(rows.arrays["id"], rows.categories.get("part"))
    chosen = [_one_of_each_group(rows, among, step) for _, _, among, step in kinds]
    found = _texts(texts, keys[[row for own in chosen for row in own]], "part" in rows)
    return [
        Examples(
            title,
            f"{len(own)} of {np.count_nonzero(among):,} {what}, with one variant of each text.",
            [_example(rows, row, found.get(int(keys[row]))) for row in own],
        )
        for (title, what, among, _), own in zip(kinds, chosen, strict=True)
    ]


def _one_of_each_group(rows: Rows, among: Mask, step: int) -> list[int]:
    groups = rows.arrays.get("group", rows.arrays["id"])
    first: dict[object, int] = {}
    for row in np.flatnonzero(among)[::step]:
        first.setdefault(groups[row] if groups[row] != BLANK else (row,), int(row))
        if len(first) == _EXAMPLES:
            break
    return list(first.values())


def _texts(corpus: Corpus, wanted: Keys, has_parts: bool) -> dict[int, tuple[str, str]]:
    found: dict[int, tuple[str, str]] = {}
    for table in map(pa.table, corpus if len(wanted) else ()):
        parts = Categories.read(table, "part") if has_parts else None
        keys = with_parts(read_keys(table, "id"), parts)
        for row in np.flatnonzero(np.isin(keys, wanted)):
            text = table["text"][row].as_py() or ""
            found.setdefault(int(keys[row]), (table["id"][row].as_py(), _excerpt(text)))
        if len(found) == len(set(wanted)):
            break
    if len(wanted) and not found:
        raise InputError(
            f"{corpus.name} has none of the ids of the rows to show.",
            "Give --texts the corpus that was scored.",
        )
    return found


def _excerpt(text: str) -> str:
    """Invisible characters are spelled out: they may be the attack."""
    lines: Sequence[str] = text[:_CHARACTERS].replace("\r\n", "\n").split("\n")
    return "\n".join(map(printable, lines)) + ("…" if len(text) > _CHARACTERS else "")


def _example(rows: Rows, row: int, found: tuple[str, str] | None) -> Example:
    columns = ((name, rows.categories[name]) for name in _DETAILS if name in rows)
    details = [f"{name}: {c.names[c.codes[row]]}" for name, c in columns if c.names[c.codes[row]]]
    name, text = found or ("", None)
    name, *details = (printable(each[:_NAME_CHARACTERS]) for each in (name, *details))
    return Example(name, float(rows.score[row]), details, text)
