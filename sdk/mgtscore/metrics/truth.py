"""Join scores to a separate truth table by id."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mgtscore.errors import InputError
from mgtscore.metrics.columns import Ints, Mask, read_text
from mgtscore.metrics.notes import counted, quoted
from mgtscore.metrics.rows import LABEL_COLUMNS, SLICE_COLUMNS, is_labelled


def attach_truth(scores: pa.Table, truth: pa.Table, notes: list[str]) -> pa.Table:
    """The truth's rows in their order, each with its score, which is null if there is none."""
    if not is_labelled(truth.column_names):
        raise InputError(
            "The truth has no labels.",
            "Give it a `label` column, RAID's `model` column or PAN's `is_human` pairs.",
        )
    found = _find(read_ids(scores, "scores"), read_ids(truth, "truth"), notes)
    positions = pa.array(found, mask=found < 0)
    columns = {
        name: scores[name].take(positions)
        for name in ("score", "verdict", *SLICE_COLUMNS)
        if name in scores.column_names
    }
    for name in (*LABEL_COLUMNS, *SLICE_COLUMNS):
        if name in truth.column_names:
            columns[name] = truth[name]
    return pa.table(columns)


def read_ids(table: pa.Table, role: str) -> pa.ChunkedArray:
    """The ids of the scores or the truth, as strings, so that 7 matches "7"."""
    remedy = "Scores and truth are matched by id, so give every row one."
    if "id" not in table.column_names:
        raise InputError(f"There is no `id` column in the {role}.", remedy)
    ids = read_text(table, "id")
    if blank := pc.sum(pc.equal(ids, "")).as_py():
        raise InputError(f"No id for {counted(blank, 'row')} of the {role}.", remedy)
    return ids


def note_repeated_ids(table: pa.Table, notes: list[str]) -> None:
    """Labelled scores need no ids, but a repeated one hints at a text that is counted twice."""
    if "id" not in table.column_names:
        return
    ids = read_text(table, "id")
    keys = _encode(ids)
    if "part" in table.column_names:  # The two texts of a pair share an id.
        parts = _encode(read_text(table, "part")).astype(np.int64)
        keys = np.unique(parts * len(keys) + keys, return_inverse=True)[1]
    repeated = _is_repeated(keys) & pc.not_equal(ids, "").to_numpy()
    if repeated.any():
        notes.append(f"Duplicate ids in {_describe(ids, repeated)}: each row is counted.")


def _find(score_ids: pa.ChunkedArray, truth_ids: pa.ChunkedArray, notes: list[str]) -> Ints:
    """For each truth id, its position among the scores, or -1."""
    # Hashing strings is the slow part, so both tables share one pass and the rest uses integers.
    keys = _encode(pa.chunked_array(score_ids.chunks + truth_ids.chunks, score_ids.type))
    score_keys, truth_keys = np.split(keys, [len(score_ids)])
    for role, ids, own_keys in ("scores", score_ids, score_keys), ("truth", truth_ids, truth_keys):
        if (repeated := _is_repeated(own_keys)).any():
            raise InputError(
                f"Duplicate ids in the {role}, in {_describe(ids, repeated)}.",
                "Scores and truth are matched by id, so keep one row for each.",
            )
    position_of_key = np.full(len(keys), -1)
    position_of_key[score_keys] = np.arange(len(score_keys))
    found = position_of_key[truth_keys]
    if (found < 0).all():
        raise InputError(
            "The scores and the truth have no id in common.",
            "Check that both are of the same corpus, and that it was scored with its id column.",
        )
    if (unknown := ~np.isin(score_keys, truth_keys)).any():
        notes.append(
            f"The truth lacks the ids of {_describe(score_ids, unknown)}: left out of every figure."
        )
    if (missing := found < 0).any():
        notes.append(f"The scores lack the ids of {_describe(truth_ids, missing)}.")
    return found


def _encode(values: pa.ChunkedArray) -> Ints:
    """One small integer for each distinct value."""
    codes: Ints = values.dictionary_encode().combine_chunks().indices.to_numpy()
    return codes


def _is_repeated(keys: Ints) -> Mask:
    return (np.bincount(keys) > 1)[keys]


def _describe(ids: pa.ChunkedArray, rows: Mask) -> str:
    example = pc.min(ids.filter(rows)).as_py()
    return f"{counted(int(np.count_nonzero(rows)), 'row')} (such as {quoted(example)})"
