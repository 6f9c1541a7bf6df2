"""JSON Lines. A line that doesn't parse costs its own row and no other."""

import json
from collections.abc import Iterable, Iterator
from contextlib import suppress

import msgspec
import pyarrow as pa

from mgtscore.corpus.cells import is_json
from mgtscore.corpus.chunks import Chunk, Selection
from mgtscore.corpus.formats.json_limits import (
    TOO_DEEP,
    TOO_MANY_VALUES,
    has_too_many_values,
    is_too_deep,
)
from mgtscore.corpus.stream import MAX_ROW_BYTES, ROW_TOO_LARGE, FileStream
from mgtscore.corpus.texts import Unreadable
from mgtscore.errors import InputError
from mgtscore.limits import MAX_JSON_VALUES

_ENDLESS_BYTES = 4 * MAX_ROW_BYTES

_decode = msgspec.json.Decoder().decode
_encode_lines = msgspec.json.Encoder(enc_hook=str).encode_lines


def read(stream: FileStream, _: Selection) -> Iterator[Chunk]:
    lines_before = rows = 0
    opening: list[object] = []
    for lines in _blocks_of_lines(stream):
        items = _items(lines, lines_before + 1, stream.offset)
        if rows < 2 and stream.is_whole:
            is_indented = not lines_before and lines[0].strip() in (b"[", b"{")
            _check_opening(opening + items, stream.name, is_indented=is_indented)
            opening = items[:1] or opening
        lines_before += len(lines)
        rows += len(items)
        if items:
            yield items


def _items(lines: list[bytes], first: int, offset: int) -> list[object]:
    if max(map(len, lines)) <= min(MAX_JSON_VALUES, MAX_ROW_BYTES):
        with suppress(RecursionError, ValueError):  # Most blocks need nothing below.
            if not is_too_deep(*(items := list(map(_decode, filter(None, lines))))):
                return items
    numbers = [number for number, line in enumerate(lines, first) if line and not line.isspace()]
    items = [_parsed(lines[number - first], number, offset) for number in numbers]
    if not is_too_deep(*items):
        return items
    return [
        _unreadable(number, offset, TOO_DEEP) if is_too_deep(item) else item
        for number, item in zip(numbers, items, strict=True)
    ]


def _check_opening(items: list[object], name: str, *, is_indented: bool) -> None:
    """One indented value, or several lines and not one of them JSON: another kind of file."""
    causes = [item.cause for item in items if isinstance(item, Unreadable)]
    if is_indented or len(causes) == len(items) > 1:
        raise InputError(
            f"{name} is not JSON Lines. {causes[0]}",
            "Write one object a line, or an array in a .json file. "
            "If the file isn't UTF-8, give --encoding.",
        )


def _blocks_of_lines(stream: FileStream) -> Iterator[list[bytes]]:
    """Whole lines, except that one far over the limit loses its middle."""
    unfinished: list[bytes] = []
    ended = length = 0
    while block := stream.read():
        *lines, rest = block.split(b"\n")
        if lines:
            lines[0] = b"".join([*unfinished, lines[0]])
            unfinished, ended, length = [], ended + len(lines), 0
            yield lines
        if length <= MAX_ROW_BYTES:
            unfinished.append(rest)
        length += len(rest)
        if length > _ENDLESS_BYTES:
            problem = f"goes on for over {_ENDLESS_BYTES / 2**20:g} MiB"
            raise InputError(
                f"{stream.name}: {_unreadable(ended + 1, stream.offset, problem).cause}",
                "Write one object a line, or an array in a .json file.",
            )
    yield [b"".join(unfinished)]


def _parsed(line: bytes, number: int, offset: int) -> object:
    if len(line) > MAX_ROW_BYTES:
        return _unreadable(number, offset, ROW_TOO_LARGE)
    if has_too_many_values(line):
        return _unreadable(number, offset, TOO_MANY_VALUES)
    try:
        return parse(line)
    except RecursionError:
        return _unreadable(number, offset, TOO_DEEP)
    except ValueError as error:
        return _unreadable(number, offset, f"is malformed JSON: {complaint(error)}")


def parse(line: bytes) -> object:
    try:
        return _decode(line)
    except ValueError:
        # Python writes NaN and lone surrogates, which JSON forbids. Such a row keeps its id.
        # A byte-order mark is left inside a file by joining two with `cat`.
        return json.loads(line.decode("utf-8-sig", "surrogateescape"), strict=False)


def _unreadable(number: int, offset: int, problem: str) -> Unreadable:
    """A span's reader doesn't know how many lines came before it."""
    place = f"Line {number} from byte {offset:,} on" if offset else f"Line {number}"
    return Unreadable(f"{place} {problem}.")


def complaint(error: ValueError) -> str:
    """What the parser minded, without its position in a buffer that the user never saw."""
    if isinstance(error, json.JSONDecodeError):
        return error.msg.removesuffix(" at").removesuffix(" starting")
    return "A number is too long"


def write(sink: pa.NativeFile, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    already_json = [field.name for field in schema if is_json(field.type)]
    # Python's own times hold no nanoseconds.
    spelled = pa.schema(
        f.with_type(pa.string()) if getattr(f.type, "unit", "") == "ns" else f for f in schema
    )
    for batch in batches:
        rows = (batch if spelled == schema else batch.cast(spelled)).to_pylist()
        for name in already_json:
            for row in rows:
                row[name] = row[name] and msgspec.Raw(
                    row[name].replace("\n", " ").replace("\r", " ")
                )
        sink.write(_encode_lines(rows))
