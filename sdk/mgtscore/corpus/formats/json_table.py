"""A JSON file that holds a whole table in one value, which would otherwise count as one row."""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice

from mgtscore.corpus.chunks import Chunk, Selection, grouped, is_record
from mgtscore.corpus.layout import normalised
from mgtscore.corpus.stream import FileStream


def read(
    read_values: Callable[[FileStream, Selection], Iterator[Chunk]],
    stream: FileStream,
    selection: Selection,
) -> Iterator[Chunk]:
    chunks = read_values(stream, selection)
    first = list(islice(chunks, 1))
    if first and len(first[0]) == 1 and stream.is_whole:
        first += islice(chunks, 1)
        if len(first) == 1 and (rows := _rows(first[0][0], selection)):
            yield from grouped(rows)
            return
    while first:
        yield first.pop(0)
    yield from chunks


def _rows(value: object, selection: Selection) -> list[object] | None:
    """Those of an array, or of an object of columns, as pandas saves a frame by default."""
    if isinstance(value, list):
        return value
    if not is_record(value) or selection.header_names.isdisjoint(map(normalised, value)):
        return None
    rows: dict[object, dict[object, object]] = {}
    for name, column in value.items():
        if not isinstance(column, list | Mapping):
            return None
        for key, cell in enumerate(column) if isinstance(column, list) else column.items():
            rows.setdefault(key, {})[name] = cell
    return list(rows.values())
