"""Document batches from whatever a Python program holds."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

import pyarrow as pa

from mgtscore.corpus.chunks import grouped
from mgtscore.corpus.converter import Converter
from mgtscore.corpus.corpus import Corpus
from mgtscore.corpus.cutting import cut_by_bytes
from mgtscore.corpus.layout import DEFAULT_OPTIONS, Layout, ReadOptions
from mgtscore.errors import InputError
from mgtscore.limits import BATCH_BYTES

_ROWS_PER_SLICE = 1024


def documents(data: object, options: ReadOptions = DEFAULT_OPTIONS) -> Iterator[pa.RecordBatch]:
    """Document batches from paths, a Corpus, Arrow or pandas data, or strings or dicts.

    A single `str` is a path, and the strings in a list are texts. A Corpus keeps its own options.
    """
    if isinstance(data, str | os.PathLike):
        data = Corpus([data], options)
    elif isinstance(data, list | tuple) and data and isinstance(data[0], os.PathLike):
        data = Corpus(data, options)
    if isinstance(data, Corpus):
        return iter(data)
    converter = Converter(options, "The input")
    return cut_by_bytes(map(converter.convert, _chunks(data, converter.layout)), BATCH_BYTES)


def batch_of(
    items: Iterable[object], first_row: int = 0, options: ReadOptions = DEFAULT_OPTIONS
) -> pa.RecordBatch:
    """One document batch of strings or dicts. Those without ids are numbered from `first_row`."""
    return Converter(options, "The input", first_row).convert(list(items))


def _chunks(data: Any, layout: Layout) -> Iterator[pa.RecordBatch | list[object]]:
    # Nobody holds a frame without having imported pandas.
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(data, pandas.Series):
        return grouped(_series_values(data))
    if pandas and isinstance(data, pandas.DataFrame):
        return grouped(_frame_records(data, layout))
    if isinstance(data, pa.Array | pa.ChunkedArray):
        return grouped(_array_values(data))
    if hasattr(data, "__arrow_c_stream__") and hasattr(data, "schema"):
        return _arrow_chunks(data, layout)
    # Iterating these would score a dict's keys or a text's bytes, and look as if it had worked.
    if isinstance(data, Mapping | bytes | bytearray) or not isinstance(data, Iterable):
        raise InputError(
            f"Can't read documents from {type(data).__name__}.",
            "Pass a path, an Arrow table, a pandas frame, or a list of strings or of dicts.",
        )
    return grouped(data)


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
