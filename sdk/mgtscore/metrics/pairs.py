"""PAN 2024's pairs: two texts under one id, one of them human."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mgtscore.errors import InputError
from mgtscore.metrics.columns import Floats, Mask, read_text
from mgtscore.metrics.notes import quoted
from mgtscore.metrics.pan import NON_ANSWER
from mgtscore.metrics.truth import read_ids

_PARTS = ("text1", "text2")
_TOO_CLOSE = 0.001


def comparative_score(first: Floats, second: Floats) -> Floats:
    """The organisers' answer, from two machine scores: above 0.5 means the second text is human.

    A pair with a missing score is a non-answer, as NaN fails both comparisons.
    """
    return np.select(
        [first > second + _TOO_CLOSE, second > first + _TOO_CLOSE],
        [1 - second / 2, first / 2],
        NON_ANSWER,
    )


def split_pairs(scores: pa.Table, truth: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Both tables with one id for each text; the truth alternates first and second texts."""
    if "part" not in scores.column_names:
        raise InputError(
            "The truth is for pairs, but the scores have no `part` column.",
            "Give two rows for each id, with `part` text1 and text2, or PAN's `is_human` answers.",
        )
    is_machine = _read_is_machine(truth).ravel()
    texts = truth.take(np.repeat(np.arange(truth.num_rows), 2))
    parts = pa.array(_PARTS, pa.large_string()).take(np.tile([0, 1], truth.num_rows))
    scores = _put(scores, "id", _text_ids(read_ids(scores, "scores"), read_text(scores, "part")))
    texts = _put(texts, "id", _text_ids(read_ids(texts, "truth"), parts))
    return scores, _put(texts, "label", pa.array(is_machine))


def label_first_texts(truth: pa.Table) -> pa.Table:
    """The truth for PAN's answers: "the second text is human" is "the first is machine"."""
    return _put(truth, "label", pa.array(_read_is_machine(truth)[:, 0]))


def _read_is_machine(truth: pa.Table) -> Mask:
    """One row of two flags for each pair."""
    remedy = "Write [true, false] or [false, true] for every pair."
    pairs = truth["is_human"]
    try:
        flags = pc.list_flatten(pairs.cast(pa.list_(pa.bool_(), 2)))
    except pa.ArrowException:
        flags = None
    if flags is None or flags.null_count or pairs.null_count:
        raise InputError("The truth's `is_human` isn't two booleans in every row.", remedy)
    is_machine: Mask = ~flags.to_numpy().reshape(-1, 2)
    if len(alike := np.flatnonzero(is_machine[:, 0] == is_machine[:, 1])):
        pair = quoted(read_ids(truth, "truth")[alike[0]].as_py())
        raise InputError(f"Both texts of pair {pair} have the same label.", remedy)
    return is_machine


def _text_ids(ids: pa.ChunkedArray, parts: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.binary_join_element_wise(ids, parts, pa.scalar(" ", pa.large_string()))


def _put(table: pa.Table, name: str, column: pa.ChunkedArray) -> pa.Table:
    others = [other for other in table.column_names if other != name]
    return table.select(others).append_column(name, column)
