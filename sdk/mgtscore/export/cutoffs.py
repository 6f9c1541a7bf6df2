"""The score above which a text is called machine, at a rate chosen after it was scored."""

import math
from collections.abc import Mapping
from fractions import Fraction
from pathlib import Path
from typing import Any

import msgspec
import numpy as np

from mgtscore.corpus.locations import Source
from mgtscore.errors import InputError, first_line
from mgtscore.metrics.rows import Rows, read_rows
from mgtscore.metrics.sources import Tabular, model_record
from mgtscore.rates import DEFAULT_FPR, percent

_RESOLUTION = 256


class _Tail(msgspec.Struct):
    count: int
    highest: list[float]


class _File(msgspec.Struct):
    """Format 1 of docs/verdicts.md, as far as one overall threshold needs it."""

    format: int
    overall: _Tail
    by: str | None = None
    made_for: dict[str, Any] | None = None


def chosen_cutoff(
    scores: Tabular,
    fpr: float | None,
    thresholds: Source | None,
    humans: Tabular | None,
    notes: list[str],
) -> float | None:
    """None where the scores' own verdicts stand."""
    model, rate = model_record(scores), fpr or DEFAULT_FPR
    if thresholds is not None and humans is not None:
        raise InputError("Both --thresholds and --humans would set the threshold.", "Give one.")
    if thresholds is not None:
        cutoff = _of_file(Path(thresholds).expanduser(), rate, model)
        basis = "those behind the thresholds"
    elif humans is not None:
        cutoff, basis = _of_humans(read_rows(humans, notes), rate), "those of --humans"
    elif fpr is None or fpr == model.get("fpr"):
        return None
    elif (rows := read_rows(scores, [])).task == "detection":
        cutoff, basis = _of_humans(rows, rate), "the scores' human rows"
    else:
        raise InputError(
            f"Nothing here says which score keeps a false-positive rate of {percent(fpr)}.",
            "Give --thresholds, or the scores of human texts as --humans.",
        )
    notes.append(
        f"A score above {cutoff:.6g} is machine. That keeps a false-positive rate of "
        f"{percent(rate)} for human texts like {basis}."
    )
    return cutoff


def _of_humans(rows: Rows, fpr: float) -> float:
    """From the rows that got a verdict, but for those labelled as machine or as attacked."""
    if rows.task == "classes":
        raise InputError("The human texts have no `score` column.", "Score them first.")
    is_usable = rows.is_scored & ~rows.is_attacked & ~rows.column("verdict").equals("undecided")
    if rows.task == "detection":
        is_usable &= ~rows.is_machine
    human = np.sort(rows.score[is_usable])
    return float(human[-_rank(len(human), fpr)])


def _of_file(path: Path, fpr: float, model: Mapping[str, Any]) -> float:
    """`model` is the scores' own record, if they have one, which the file must fit."""
    try:
        file = msgspec.json.decode(path.read_bytes(), type=_File)
        if file.format != 1:
            raise ValueError(f"its format is {file.format}, and this version reads 1")
        if file.by:
            raise InputError(
                f"{path} has a threshold for each {file.by}.",
                "Give it and the rate to `mgtscore score`, and split by those verdicts.",
            )
        if model and not _fits(file, model):
            raise InputError(
                f"{path} is not for the model and the options that made these scores.",
                "Give --thresholds the file that they were judged by, or give --humans.",
            )
        return _stored(file.overall, fpr)
    except (OSError, IndexError, ValueError, msgspec.DecodeError) as error:
        raise InputError(
            f"{path} holds no usable thresholds: {first_line(error)}.",
            "Make them with `mgtscore calibrate`.",
        ) from None


def _fits(file: _File, model: Mapping[str, Any]) -> bool:
    if file.made_for:
        return bool(file.made_for.get("scorer") == model.get("score_version"))
    return model.get("threshold") in (1, *file.overall.highest)


def _rank(count: int, fpr: float) -> int:
    """A new text is as likely to rank in one of count + 1 places as in another."""
    rate = Fraction(str(fpr))
    if not (rank := math.floor(rate * (count + 1))):
        raise InputError(
            f"A false-positive rate of {percent(fpr)} needs {math.ceil(1 / rate) - 1:,} human "
            f"texts, and there are {count:,}.",
            "Give more of them, or ask for a larger rate.",
        )
    return rank


def _stored(tail: _Tail, fpr: float) -> float:
    """The file skips ranks ever faster; the nearest higher score stands in for a skipped one."""
    wanted, rank, index = _rank(tail.count, fpr), 1, 0
    while (rank := rank + max(1, rank // _RESOLUTION)) <= wanted:
        index += 1
    return tail.highest[index]
