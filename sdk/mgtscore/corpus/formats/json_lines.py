"""JSON Lines. A line that doesn't parse costs its own row and no other."""

import json
from collections.abc import Iterable, Iterator

import msgspec
import pyarrow as pa

from mgtscore.corpus.chunks import Chunk, Selection
from mgtscore.corpus.stream import MAX_ROW_BYTES, ROW_TOO_LARGE, FileStream
from mgtscore.corpus.texts import Unreadable
from mgtscore.errors import InputError

_decode = msgspec.json.Decoder().decode
_encode_lines = msgspec.json.Encoder(enc_hook=str).encode_lines


def read(stream: FileStream, _: Selection) -> Iterator[Chunk]:
    lines_before, is_json = 0, False
    for lines in _blocks_of_lines(stream):
        numbered = enumerate(lines, lines_before + 1)
        items = [_parsed(line, number) for number, line in numbered if line and not line.isspace()]
        lines_before += len(lines)
        is_json = is_json or not all(isinstance(item, Unreadable) for item in items)
        if not is_json and len(items) > 1 and isinstance(items[0], Unreadable):
            raise InputError(
                f"{stream.name} is not JSON Lines. {items[0].cause}",
                "Write one JSON object a line. If the file isn't UTF-8, give --encoding.",
            )
        if items:
            yield items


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


def _parsed(line: bytes, number: int) -> object:
    if len(line) > MAX_ROW_BYTES:
        return Unreadable(f"Line {number} {ROW_TOO_LARGE}.")
    try:
        return _decode(line)
    except (ValueError, RecursionError):
        return _parsed_leniently(line, number)


def _parsed_leniently(line: bytes, number: int) -> object:
    """Python writes NaN and lone surrogates, which JSON forbids. Such a row keeps its id."""
    try:
        # A byte-order mark is left inside a file by joining two with `cat`.
        return json.loads(line.decode("utf-8-sig", "surrogateescape"), strict=False)
    except (ValueError, RecursionError) as error:
        return Unreadable(f"Line {number} is malformed JSON: {complaint(error)}.")


def complaint(error: Exception) -> str:
    """What the parser minded, without its position in a buffer that the user never saw."""
    if isinstance(error, json.JSONDecodeError):
        return error.msg.removesuffix(" at").removesuffix(" starting")
    return "Nested too deeply" if isinstance(error, RecursionError) else "A number is too long"


def write(sink: pa.NativeFile, _: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    for batch in batches:
        sink.write(_encode_lines(batch.to_pylist()))
