"""Metrics of rows that come in batches, of which only a score and a few codes each are kept."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from mgtscore.metrics.columns import read_text
from mgtscore.metrics.evaluation import evaluate
from mgtscore.metrics.rows import METRIC_COLUMNS


def evaluate_batches(read: Callable[[], Iterable[pa.RecordBatch]]) -> dict[str, Any]:
    """`evaluate` of at least one batch, all of one schema. Repeated ids take a second reading."""
    kept, hashes = [], []
    for batch in read():
        names = [name for name in METRIC_COLUMNS if name in batch.schema.names and name != "id"]
        kept.append(pa.record_batch({name: _compact(batch[name]) for name in names}))
        hashes.append(_id_hashes(batch))
    table, ordered = pa.Table.from_batches(kept), np.concatenate(hashes)
    hashes.clear()
    ordered.sort()
    repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
    del ordered
    if len(repeated):
        table = table.append_column("id", pa.chunked_array(_ids(b, repeated) for b in read()))
    return evaluate(table)


def _compact(column: pa.Array) -> pa.Array:
    return column.dictionary_encode() if pa.types.is_string(column.type) else column


def _ids(batch: pa.RecordBatch, repeated: npt.NDArray[np.int64]) -> pa.Array:
    """Blank but for the repeated ones: the others only ever mattered for being distinct."""
    hashes = _id_hashes(batch)
    is_repeated = repeated.take(repeated.searchsorted(hashes), mode="clip") == hashes
    return pc.if_else(is_repeated, read_text(pa.table(batch), "id").combine_chunks(), "")


def _id_hashes(batch: pa.RecordBatch) -> npt.NDArray[np.int64]:
    table = pa.table(batch)
    columns = (read_text(table, name) for name in ("id", "part") if name in table.column_names)
    keys = zip(*(column.to_pylist() for column in columns), strict=True)
    return np.fromiter(map(hash, keys), np.int64, len(batch))
