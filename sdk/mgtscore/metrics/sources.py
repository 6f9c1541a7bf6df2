"""Whatever holds scores or labels, as batches that can be read more than once."""

import json
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from typing import Any, TypeAlias

import pyarrow as pa
import pyarrow.parquet as pq

from mgtscore.corpus.cells import as_strings
from mgtscore.corpus.files import InputFile
from mgtscore.corpus.formats import FORMATS
from mgtscore.corpus.layout import find_column, normalised
from mgtscore.corpus.listing import resolve
from mgtscore.corpus.locations import Source
from mgtscore.corpus.stream import BLOCK_BYTES, check_encoding
from mgtscore.corpus.tables import TableReader
from mgtscore.errors import InputError, first_line

Tabular: TypeAlias = Source | pa.Table | Callable[[], Iterable[pa.RecordBatch]] | Any
"""A file or folder, a function that gives batches, or what `pyarrow.table` takes."""

_BATCH_ROWS = 2**14
_TEXT_TYPES = pa.string(), pa.large_string()


def batches_of(
    source: Tabular,
    columns: Collection[str],
    encoding: str = "utf-8",
    reader: type[TableReader] = TableReader,
    coded: Collection[str] | None = None,
) -> Iterator[pa.RecordBatch]:
    """Those of the columns that exist, under lower-case names.

    A caller that gives `coded` takes cells in any plain type, and those columns as dictionaries.
    """
    if isinstance(source, str | os.PathLike):
        check_encoding(encoding)
        files = [file for file in resolve([source])[0] if file.format.has_columns]
        if not files:
            raise InputError(
                f"{os.fspath(source)} has no columns.", "Give CSV, JSON Lines or Parquet."
            )
        for file in files:
            own = reader(file, columns)
            direct = None if coded is None else _parquet_batches(file, own, coded)
            yield from direct or own.read(encoding)
        return
    for batch in source() if callable(source) else _table_batches(source):
        found = (find_column(name, batch.schema.names, "The table") for name in set(columns))
        names = [name for name in found if name]
        renamed = batch.select(names).rename_columns(list(map(normalised, names)))
        yield renamed.replace_schema_metadata(batch.schema.metadata)


def _parquet_batches(
    file: InputFile, reader: TableReader, coded: Collection[str]
) -> Iterator[pa.RecordBatch] | None:
    """Plain columns straight from the file, with labels as the codes that it stores.

    The corpus reader makes room for long texts, and takes four times as long over short cells.
    """
    if file.format is not FORMATS[".parquet"]:
        return None
    with file.open("utf-8") as stream:
        schema = pq.read_schema(stream.stored)
    names = reader.see(schema.names)
    kinds = (schema.field(name).type for name in names)
    if not names or not all(kind in _TEXT_TYPES or pa.types.is_primitive(kind) for kind in kinds):
        return None

    def read() -> Iterator[pa.RecordBatch]:
        lower = list(map(normalised, names))
        yield pa.RecordBatch.from_pylist([], schema).select(names).rename_columns(lower)
        with file.open("utf-8") as stream:
            labels = [name for name in names if normalised(name) in coded]
            source = pq.ParquetFile(
                stream.stored, read_dictionary=labels, buffer_size=BLOCK_BYTES, pre_buffer=False
            )
            for batch in source.iter_batches(_BATCH_ROWS, columns=names, use_threads=False):
                cells = (as_strings(c) if c.type in _TEXT_TYPES else c for c in batch.columns)
                yield pa.record_batch(list(cells), names=lower)

    return read()


def paths_among(*sources: Tabular) -> list[Source]:
    return [source for source in sources if isinstance(source, str | os.PathLike)]


def model_record(scores: Tabular, encoding: str = "utf-8") -> dict[str, Any]:
    """What a Parquet result says of the model that made it. Empty for any other scores."""
    first = next(batches_of(scores, ["score"], encoding), None)
    with suppress(AttributeError, KeyError, TypeError, ValueError):
        return dict(json.loads(first.schema.metadata[b"mgtscore"])["model"])  # type: ignore[union-attr]
    return {}


def _table_batches(source: Any) -> list[pa.RecordBatch]:
    try:
        table = pa.Table.from_pylist(source) if isinstance(source, list) else pa.table(source)
    except (pa.ArrowException, AttributeError, TypeError, ValueError) as error:
        raise InputError(
            f"This {type(source).__name__} is no table: {first_line(error)}.",
            "Give a path, an Arrow table, a data frame, a dict of columns or a list of rows.",
        ) from None
    return table.to_batches(_BATCH_ROWS) or [pa.RecordBatch.from_pylist([], table.schema)]
