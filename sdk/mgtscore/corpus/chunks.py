"""What readers yield: consecutive rows of one input, before their columns have roles."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Protocol, TypeGuard

import pyarrow as pa

from mgtscore.corpus.cells import Column, NotUnicodeError
from mgtscore.errors import InputError
from mgtscore.limits import BATCH_BYTES

Chunk = pa.RecordBatch | list[object]
"""Columns, or items: a mapping is a record, and any other item stands for its text."""

_ITEM_BYTES = 64


class Selection(Protocol):
    """What a reader may ask about the columns that its caller wants."""

    @property
    def known(self) -> frozenset[str]:
        """Normalised names by which to tell a header from a title above it."""

    def see(self, columns: Sequence[str]) -> list[str]:
        """The wanted ones among these columns."""


def grouped(items: Iterable[object]) -> Iterator[list[object]]:
    """Chunks of roughly a batch's bytes, each taken from `items` only when it is asked for."""
    chunk, size = [], 0
    for item in items:
        chunk.append(item)
        values = item.values() if is_record(item) else (item,)
        size += _ITEM_BYTES + sum(len(v) for v in values if isinstance(v, (str, bytes)))
        if size >= BATCH_BYTES:
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def column_names(chunk: Chunk) -> list[str]:
    if not isinstance(chunk, list):
        return list(chunk.schema.names)
    keys = dict.fromkeys(chain.from_iterable(item for item in chunk if is_record(item)))
    return [key for key in keys if isinstance(key, str)]


def column_of(chunk: Chunk, name: str) -> Column:
    if not isinstance(chunk, list):
        return chunk.column(name)
    return [item.get(name) if is_record(item) else None for item in chunk]


def text_column_of(chunk: Chunk, name: str) -> Column:
    if not isinstance(chunk, list):
        return chunk.column(name)
    return [item.get(name) if is_record(item) else item for item in chunk]


def converted(
    chunk: Chunk, name: str, convert: Callable[[Column], pa.Array], where: str, rows_before: int
) -> pa.Array:
    """A column of ids or labels. A broken one is refused: a patched id would join nothing."""
    try:
        return convert(column_of(chunk, name))
    except NotUnicodeError as error:
        raise InputError(
            f"{where}, row {rows_before + error.index + 1}: {name!r} is not valid Unicode.",
            "If the file isn't UTF-8, give --encoding.",
        ) from None


def is_record(item: object) -> TypeGuard[Mapping[object, object]]:
    return isinstance(item, (dict, Mapping))  # dict first: the abstract check is much slower.
