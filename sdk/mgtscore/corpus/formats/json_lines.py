"""JSON Lines. A line that doesn't parse costs its own row and no other."""

import json
from collections.abc import Iterable, Iterator

import msgspec
import pyarrow as pa

from mgtscore.corpus.cells import is_json
from mgtscore.corpus.chunks import Chunk, Selection
from mgtscore.corpus.stream import MAX_ROW_BYTES, ROW_TOO_LARGE, FileStream
from mgtscore.corpus.texts import Unreadable
from mgtscore.errors import InputError

_decode = msgspec.json.Decoder().decode
_encode_lines = msgspec.json.Encoder(enc_hook=str).encode_lines


def read(stream: FileStream, _: Selection) -> Iterator[Chunk]:
    lines_before = rows = 0
    opening: list[object] = []
    for lines in _blocks_of_lines(stream):
        numbered = enumerate(lines, lines_before + 1)
        items = [
            _parsed(line, number, stream.offset)
            for number, line in numbered
            if line and not line.isspace()
        ]
        if rows < 2 and not stream.offset:
            _check_opening(opening + items, stream.name)
            opening = items[:1] or opening
        lines_before += len(lines)
        rows += len(items)
        if items:
            yield items


def _check_opening(items: list[object], name: str) -> None:
    """Several lines and not one of them JSON: this is some other kind of file."""
    causes = [item.cause for item in items if isinstance(item, Unreadable)]
    if len(causes) == len(items) > 1:
        raise InputError(
            f"{name} is not JSON Lines. {causes[0]}",
            "Write one object a line, or an array in a .json file. "
            "If the file isn't UTF-8, give --encoding.",
        )


def _blocks_of_lines(stream: FileStream) -> Iterator[list[bytes]]:
    """Whole lines, except that one far over the limit loses its middle."""
    unfinished: list[bytes] = []
    while block := stream.read():
        *lines, rest = block.split(b"\n")
        if lines:
            lines[0] = b"".join([*unfinished, lines[0]])
            unfinished.clear()
            yield lines
        if sum(map(len, unfinished)) <= MAX_ROW_BYTES:
            unfinished.append(rest)
    yield [b"".join(unfinished)]


def _parsed(line: bytes, number: int, offset: int) -> object:
    if len(line) > MAX_ROW_BYTES:
        return _unreadable(number, offset, ROW_TOO_LARGE)
    try:
        return _decode(line)
    except (ValueError, RecursionError):
        return _parsed_leniently(line, number, offset)


def _parsed_leniently(line: bytes, number: int, offset: int) -> object:
    """Python writes NaN and lone surrogates, which JSON forbids. Such a row keeps its id."""
    try:
        # A byte-order mark is left inside a file by joining two with `cat`.
        return json.loads(line.decode("utf-8-sig", "surrogateescape"), strict=False)
    except (ValueError, RecursionError) as error:
        return _unreadable(number, offset, f"is malformed JSON: {complaint(error)}")


def _unreadable(number: int, offset: int, problem: str) -> Unreadable:
    """A span's reader doesn't know how many lines came before it."""
    place = f"Line {number} from byte {offset:,} on" if offset else f"Line {number}"
    return Unreadable(f"{place} {problem}.")


def complaint(error: Exception) -> str:
    """What the parser minded, without its position in a buffer that the user never saw."""
    if isinstance(error, json.JSONDecodeError):
        return error.msg.removesuffix(" at").removesuffix(" starting")
    return "Nested too deeply" if isinstance(error, RecursionError) else "A number is too long"


def write(sink: pa.NativeFile, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    already_json = [field.name for field in schema if is_json(field.type)]
    for batch in batches:
        rows = batch.to_pylist()
        for name in already_json:
            for row in rows:
                row[name] = row[name] and msgspec.Raw(row[name].replace("\n", " "))
        sink.write(_encode_lines(rows))
