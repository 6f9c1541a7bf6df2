"""From a table of scores to every figure, with notes on whatever limits one."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa

from mgtscore.errors import InputError
from mgtscore.metrics.columns import Floats, Mask, read_numbers
from mgtscore.metrics.notes import counted, named
from mgtscore.metrics.pairs import comparative_score, label_first_texts, split_pairs
from mgtscore.metrics.pan import NON_ANSWER, PAN_KEYS, pan_metrics
from mgtscore.metrics.raid import Slicer
from mgtscore.metrics.ranking import ratio
from mgtscore.metrics.rows import Rows, read_rows
from mgtscore.metrics.truth import attach_truth, note_repeated_ids

FPR_TARGETS = (0.05, 0.01)


def evaluate(scores: pa.Table, truth: pa.Table | None = None) -> dict[str, Any]:
    """PAN's and RAID's metrics as JSON-safe data, laid out in docs/evaluation.md.

    Labels come from `truth`, matched by id, or else from `scores` itself. An undefined figure is
    None, and `notes` says why. Raises InputError for input that can't be read without a guess.
    """
    notes: list[str] = []
    table, is_paired = _labelled_scores(scores, truth, notes)
    rows = read_rows(table, notes)
    return {
        **_pan_figures(rows, is_paired, notes),
        "rows": _row_counts(rows, notes),
        **_raid_figures(rows, table.column_names, notes),
        "called_machine": _called_machine(rows) if "verdict" in table.column_names else None,
        "notes": notes,
    }


def _labelled_scores(
    scores: pa.Table, truth: pa.Table | None, notes: list[str]
) -> tuple[pa.Table, bool]:
    """One table with scores and labels, and whether its rows alternate the texts of pairs."""
    has_scores = "score" in scores.column_names
    if truth is None:
        if not has_scores:
            raise InputError(
                "There is no `score` column.",
                "Give the output of `mgtscore score`, or a PAN answer file with --truth.",
            )
        note_repeated_ids(scores, notes)
        return scores, False
    if "is_human" not in truth.column_names:
        scores = scores if has_scores else _answers_as_scores(scores, "label")
        return attach_truth(scores, truth, notes), False
    if has_scores:
        return attach_truth(*split_pairs(scores, truth), notes), True
    notes.append(
        "These answers compare pairs: each row stands for a pair's first text, so the rates "
        "don't describe texts judged alone."
    )
    scores = _answers_as_scores(scores, "is_human")
    return attach_truth(scores, label_first_texts(truth), notes), False


def _answers_as_scores(answers: pa.Table, column: str) -> pa.Table:
    if column not in answers.column_names:
        raise InputError(
            f"The scores have no `score` column, nor PAN's answers in `{column}`.",
            "Check that the scores come first, and that the truth is of the same task.",
        )
    score = read_numbers(answers, column)
    if outside := _outside_unit_range(score):
        raise InputError(
            f"The answer is outside 0 to 1 in {counted(outside, 'row')}.",
            "PAN's answers are probabilities. For other scores, name the column `score`.",
        )
    return answers.append_column("score", pa.array(score))


def _outside_unit_range(score: Floats) -> int:
    return int(np.count_nonzero((score < 0) | (score > 1)))


def _pan_figures(rows: Rows, is_paired: bool, notes: list[str]) -> dict[str, Any]:
    if outside := _outside_unit_range(rows.score):
        notes.append(
            f"The score is outside 0 to 1 in {counted(outside, 'row')}: PAN's metrics need "
            "probabilities and are left out. AUROC and TPR need only the order."
        )
        return {**dict.fromkeys(PAN_KEYS), "pan": None}
    if is_paired:
        answers = comparative_score(rows.score[0::2], rows.score[1::2])
        is_positive = rows.is_machine[0::2]
    else:
        answers, is_positive = np.nan_to_num(rows.score, nan=NON_ANSWER), rows.is_machine
    figures = pan_metrics(answers, is_positive)
    if undefined := [key for key, figure in figures.items() if figure is None]:
        notes.append(f"Every case has the same label, so PAN has no {', '.join(undefined)}.")
    non_answers = int(np.count_nonzero(answers == NON_ANSWER))
    if is_paired and non_answers:
        notes.append(
            f"PAN's comparative rule gives no answer for {counted(non_answers, 'pair')}: "
            "the two scores are within 0.001, or one is missing."
        )
    unit = "pair" if is_paired else "row"
    return {**figures, "pan": {"unit": unit, "cases": len(answers), "non_answers": non_answers}}


def _row_counts(rows: Rows, notes: list[str]) -> dict[str, int]:
    total = len(rows.score)
    scored, machine = int(rows.is_scored.sum()), int(rows.is_machine.sum())
    if scored < total:
        unscored_machine = int(rows.is_machine[~rows.is_scored].sum())
        notes.append(
            f"No score for {counted(total - scored, 'row')} ({total - scored - unscored_machine:,} "
            f"human, {unscored_machine:,} machine): a non-answer for PAN, and left out of AUROC, "
            "TPR and FPR."
        )
    return {
        "total": total,
        "scored": scored,
        "without_score": total - scored,
        "human": total - machine,
        "machine": machine,
    }


def _raid_figures(rows: Rows, columns: Collection[str], notes: list[str]) -> dict[str, Any]:
    slicer = Slicer(rows, FPR_TARGETS, notes)
    overall = slicer.overall()
    if overall["auroc"] is None:
        notes.append("AUROC needs at least one human and one machine row with a score.")
    elif overall["auroc"] < 0.5:
        notes.append("AUROC is below 0.5: check that a higher score, and label 1, mean machine.")

    by_generator = slicer.by_generator() if "model" in columns else {}
    # Human rows fill the `model` column too, with names that are no generator's.
    wrote = dict(zip(rows.generator.names, rows.generator.count(rows.is_machine), strict=True))
    slices = {
        "domain": slicer.by_domain() if "domain" in columns else {},
        "attack": slicer.by_attack() if "attack" in columns else {},
        "generator": {name: figures for name, figures in by_generator.items() if wrote[name]},
    }
    for kind, of_kind in slices.items():
        if empty := [name for name, figures in of_kind.items() if not figures["machine"]]:
            notes.append(f"No machine row has a score for {named(kind, empty)}: no AUROC or TPR.")
    return {
        "overall": overall,
        **{f"by_{kind}": of_kind for kind, of_kind in slices.items()},
        "fpr": slicer.thresholds.achieved_fpr(),
        "thresholds": slicer.thresholds.by_domain(),
    }


def _called_machine(rows: Rows) -> dict[str, float | None]:
    def share(of_class: Mask) -> float | None:
        called = rows.called_machine[of_class & rows.is_scored]
        return ratio(int(called.sum()), len(called))

    return {"human": share(~rows.is_machine), "machine": share(rows.is_machine)}
