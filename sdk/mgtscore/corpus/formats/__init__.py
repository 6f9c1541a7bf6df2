"""The file formats, by suffix. A new one is a module here and a line in `FORMATS`."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import PurePosixPath

import pyarrow as pa

from mgtscore.corpus.chunks import Chunk, Selection
from mgtscore.corpus.formats import csv, json_array, json_lines, json_table, parquet, plain_text
from mgtscore.corpus.stream import FileStream

Writer = Callable[[pa.NativeFile, pa.Schema, Iterable[pa.RecordBatch]], None]


@dataclass(frozen=True)
class Format:
    read: Callable[[FileStream, Selection], Iterator[Chunk]]
    write: Writer | None = None
    compressible: bool = True
    delimited: bool = False
    """Cells have no type: an empty one is null, and a formula is written with a guard."""
    has_columns: bool = True
    divisible: bool = False
    """Whether its reader takes a span."""


def _delimited(delimiter: str) -> Format:
    read, write = partial(csv.read, usual=delimiter), partial(csv.write, delimiter=delimiter)
    return Format(read, write, delimited=True)


MARKDOWN = Format(plain_text.read, has_columns=False)
JSON_LINES = Format(partial(json_table.read, json_lines.read), json_lines.write, divisible=True)
FORMATS = {
    ".csv": _delimited(","),
    ".tsv": _delimited("\t"),
    ".jsonl": JSON_LINES,
    ".ndjson": JSON_LINES,
    ".json": Format(partial(json_table.read, json_array.read)),
    ".parquet": Format(parquet.read, parquet.write, compressible=False, divisible=True),
    ".txt": Format(plain_text.read, has_columns=False),
    ".md": MARKDOWN,
}
COMPRESSIONS = {".gz": "gzip", ".zst": "zstd", ".zstd": "zstd"}


def compression_of(path: str) -> str | None:
    return COMPRESSIONS.get(PurePosixPath(path).suffix.lower())


def format_of(path: str) -> Format | None:
    name = PurePosixPath(path.lower())
    if compression_of(path) is None:
        return FORMATS.get(name.suffix)
    inner = FORMATS.get(PurePosixPath(name.stem).suffix)
    return inner if inner and inner.compressible else None
