"""Batches of about so many bytes, whatever size they came in."""

from collections.abc import Callable, Iterable, Iterator

import numpy as np
import numpy.typing as npt
import pyarrow as pa
import pyarrow.compute as pc

from mgtscore.limits import BATCH_BYTES

ROW_OVERHEAD = 16
"""Bytes counted for every row, so that a batch of empty rows is bounded too."""

_OFFSET_BYTES = 4
"""Also the least that any value counts, so that a batch's bytes bound its number of values."""
_SMALLEST_SHARD = 32 * 2**10
_SHARDS_AT_A_SIZE = 32

Limit = int | Callable[[int], int]
"""A batch's bytes, or a function from the bytes emitted so far to the next batch's."""

Sizes = npt.NDArray[np.int64]


def cut_by_bytes(batches: Iterable[pa.RecordBatch], limit: Limit) -> Iterator[pa.RecordBatch]:
    """The same rows in the same order, regrouped by a `ByteCutter`."""
    cutter = ByteCutter(limit)
    for batch in batches:
        yield from cutter.add(batch)
    yield from cutter.flush()


def cut_into_shards(
    batches: Iterable[pa.RecordBatch], known_bytes: int = 0
) -> Iterator[pa.RecordBatch]:
    """Shards grow with the input: a small job reaches every worker, a large one has few files."""

    def limit(emitted: int) -> int:
        return min(max((known_bytes + emitted) // _SHARDS_AT_A_SIZE, _SMALLEST_SHARD), BATCH_BYTES)

    return cut_by_bytes(batches, limit)


class ByteCutter:
    """Fills each batch with as many rows as fit the limit; a larger row goes alone.

    Boundaries depend on the rows alone, so a repeated run cuts the same shards. A change of
    schema also ends a batch.
    """

    def __init__(self, limit: Limit) -> None:
        self._limit = limit
        self._held: list[pa.RecordBatch] = []
        self._held_bytes = 0
        self._emitted_bytes = 0

    def add(self, batch: pa.RecordBatch) -> list[pa.RecordBatch]:
        """Take more rows, and return the batches that they complete."""
        if not batch.num_rows:
            return []
        complete = self.flush() if self._held and self._held[0].schema != batch.schema else []
        ends = _running_total(row_sizes(batch))
        start = 0
        while start < batch.num_rows:
            room = self._current_limit() - self._held_bytes
            stop = int(ends.searchsorted(ends[start] + room, side="right")) - 1
            stop = max(stop, start if self._held else start + 1)
            if stop > start:
                self._held.append(batch.slice(start, stop - start))
                self._held_bytes += int(ends[stop] - ends[start])
            if stop < batch.num_rows or self._held_bytes >= self._current_limit():
                complete += self.flush()
            start = stop
        return complete

    def flush(self) -> list[pa.RecordBatch]:
        """Return the rows held back, as one batch or none."""
        if not self._held:
            return []
        # This copies even a single slice, which would otherwise pickle with its whole parent.
        batch = pa.concat_batches(self._held)
        self._emitted_bytes += self._held_bytes
        self._held, self._held_bytes = [], 0
        return [batch]

    def _current_limit(self) -> int:
        return self._limit(self._emitted_bytes) if callable(self._limit) else self._limit


def row_sizes(batch: pa.RecordBatch) -> Sizes:
    return sum(map(_sizes, batch.columns), np.full(batch.num_rows, ROW_OVERHEAD, np.int64))


def _sizes(array: pa.Array) -> Sizes:
    """Each value's bytes, reckoned from the value and not from the buffers that hold it."""
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return _sizes(array.storage)
    if pa.types.is_dictionary(kind):
        return _sizes(array.dictionary_decode())
    if kind in (pa.string_view(), pa.binary_view()):
        return _sizes(array.cast(pa.large_binary()))
    if kind in (pa.string(), pa.large_string(), pa.binary(), pa.large_binary()):
        return _counts(pc.binary_length(array)) + _OFFSET_BYTES
    if pa.types.is_struct(kind):
        return sum(map(_sizes, array.flatten()), np.full(len(array), _OFFSET_BYTES, np.int64))
    if pa.types.is_map(kind):
        return _sizes(array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field]))))
    if pa.types.is_nested(kind):
        ends = _running_total(_counts(pc.list_value_length(array)))
        return np.diff(_running_total(_sizes(array.flatten()))[ends]) + _OFFSET_BYTES
    width = 0 if pa.types.is_null(kind) else kind.bit_width // 8
    return np.full(len(array), max(width, _OFFSET_BYTES), np.int64)


def _counts(array: pa.Array) -> Sizes:
    return np.asarray(array.fill_null(0) if array.null_count else array, np.int64)


def _running_total(sizes: Sizes) -> Sizes:
    """Element i is the sum of the first i sizes."""
    return np.concatenate(([0], sizes.cumsum()))
