"""The score above which a text is called machine, at a rate chosen after it was scored."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from mgtscore.corpus.locations import Source
from mgtscore.errors import InputError
from mgtscore.metrics.rows import Rows, read_rows
from mgtscore.metrics.sources import Tabular, model_record
from mgtscore.rates import DEFAULT_FPR, percent
from mgtscore.thresholds import Thresholds, rank_at, read_thresholds, require_texts


def chosen_cutoff(
    scores: Tabular,
    fpr: float | None,
    thresholds: Source | None,
    humans: Tabular | None,
    notes: list[str],
) -> float | None:
    """None where the scores' own verdicts stand."""
    model = model_record(scores)
    rate = fpr or model.get("fpr") or DEFAULT_FPR
    if thresholds is not None and humans is not None:
        raise InputError("Both --thresholds and --humans would set the threshold.", "Give one.")
    if thresholds is not None:
        file = _fitting(Path(thresholds).expanduser(), model)
        file.overall.require(rate := fpr or file.fpr or rate)
        cutoff, basis = file.overall.threshold(rate), "those behind the thresholds"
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
    require_texts(len(human), fpr)
    return float(human[-rank_at(len(human), fpr)])


def _fitting(path: Path, model: Mapping[str, Any]) -> Thresholds:
    """`model` is the scores' own record, if they have one, which the file must fit."""
    file = read_thresholds(path)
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
    return file


def _fits(file: Thresholds, model: Mapping[str, Any]) -> bool:
    if file.made_for:
        return bool(file.made_for.scorer == model.get("score_version"))
    return model.get("threshold") in (1, *file.overall.highest)
