"""Document batches from whatever a Python program holds."""

import os
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from io import IOBase
from itertools import chain, islice
from typing import Any

import pyarrow as pa

from mgtscore.corpus.chunks import grouped
from mgtscore.corpus.converter import Converter
from mgtscore.corpus.corpus import Corpus
from mgtscore.corpus.cutting import cut_by_bytes
from mgtscore.corpus.layout import DEFAULT_OPTIONS, Layout, ReadOptions
from mgtscore.corpus.numbering import numbered
from mgtscore.errors import InputError
from mgtscore.limits import BATCH_BYTES

_ROWS_PER_SLICE = 1024


Gather = Callable[[Iterator[object]], Iterator[list[object]]]


def documents(
    data: object, options: ReadOptions = DEFAULT_OPTIONS, gather: Gather | None = None
) -> Iterator[pa.RecordBatch]:
    """Document batches from paths, a Corpus, Arrow or pandas data, or strings or dicts.

    A single `str` is a path, and the strings in a list are texts. A Corpus keeps its own options.
    Given `gather`, an iterator's items are batched as it groups them, and not held back for more.
    """
    if isinstance(data, str | os.PathLike):
        data = Corpus([data], options)
    if isinstance(data, Corpus):
        return iter(data)
    converter = Converter(options, "The input")
    if _is_table(data):
        chunks = _chunks(data, converter.layout)
    else:
        rest = _items(data)
        first = list(islice(rest, 1))
        items = chain(first, rest)
        if first and isinstance(first[0], os.PathLike):
            return iter(Corpus(list(items), options))
        if first and _is_table(first[0]):
            chunks = chain.from_iterable(_chunks(table, converter.layout) for table in items)
        elif gather and isinstance(data, Iterator):
            groups = numbered(map(converter.convert, gather(items)))
            return chain.from_iterable(cut_by_bytes([group], BATCH_BYTES) for group in groups)
        else:
            chunks = grouped(items)
    return cut_by_bytes(numbered(map(converter.convert, chunks)), BATCH_BYTES)


def batch_of(
    items: Iterable[object], first_row: int = 0, options: ReadOptions = DEFAULT_OPTIONS
) -> pa.RecordBatch:
    """One document batch of strings or dicts. Those without ids are numbered from `first_row`."""
    return next(numbered([Converter(options, "The input").convert(list(items))], first_row))


def _items(data: object) -> Iterator[Any]:
    # Iterating these would score a dict's keys or a file's raw lines, and look as if it had worked.
    if isinstance(data, Mapping | bytes | bytearray | IOBase) or not isinstance(data, Iterable):
        raise InputError(
            f"Can't read documents from {type(data).__name__}.",
            "Pass a path, an Arrow table, a pandas frame, or a list of strings or of dicts.",
        )
    return iter(data)


def _is_table(data: object) -> bool:
    return (
        isinstance(data, pa.Array | pa.ChunkedArray)
        or _is_pandas(data, "Series")
        or _is_pandas(data, "DataFrame")
        or (hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"))
    )


def _is_pandas(data: object, kind: str) -> bool:
    # Nobody holds a frame without having imported pandas. Another thread may be halfway through.
    pandas = sys.modules.get("pandas")
    return isinstance(data, getattr(pandas, kind, ()))


def _chunks(table: Any, layout: Layout) -> Iterator[pa.RecordBatch | list[object]]:
    if _is_pandas(table, "Series"):
        return grouped(_series_values(table))
    if _is_pandas(table, "DataFrame"):
        return grouped(_frame_records(table, layout))
    if isinstance(table, pa.Array | pa.ChunkedArray):
        return grouped(_array_values(table))
    return _arrow_chunks(table, layout)


def _arrow_chunks(data: Any, layout: Layout) -> Iterator[pa.RecordBatch]:
    if isinstance(data, pa.RecordBatch):
        data = pa.table(data)
    reader = (
        data.to_reader() if isinstance(data, pa.Table) else pa.RecordBatchReader.from_stream(data)
    )
    columns = layout.see(reader.schema.names)
    for batch in reader:
        for part in _slices(batch.select(columns)):
            yield from cut_by_bytes([part], BATCH_BYTES)


def _slices(rows: Any) -> Iterator[Any]:
    return (rows[start : start + _ROWS_PER_SLICE] for start in range(0, len(rows), _ROWS_PER_SLICE))


def _array_values(array: pa.Array | pa.ChunkedArray) -> Iterator[object]:
    return chain.from_iterable(part.to_pylist() for part in _slices(array))


def _series_values(series: Any) -> Iterator[object]:
    for part in _slices(series.array):
        for value, absent in zip(part.tolist(), part.isna(), strict=True):
            yield None if absent else value


def _frame_records(frame: Any, layout: Layout) -> Iterator[object]:
    """Rows go through Python, where a column of mixed types spoils only the odd rows."""
    names = [str(name) for name in frame.columns]
    if frame.index.name is not None and str(frame.index.name) not in names:
        return _frame_records(frame.reset_index(), layout)
    used = layout.see(names)
    columns = [_series_values(frame.iloc[:, names.index(name)]) for name in used]
    return (dict(zip(used, row, strict=True)) for row in zip(*columns, strict=True))
