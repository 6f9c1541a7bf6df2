"""A `.json` file: an array read item by item, or JSON Lines under that name, as Dolma's are."""

import codecs
import json
import re
import sys
from collections.abc import Iterator
from contextlib import suppress

from mgtscore.corpus.chunks import Chunk, Selection
from mgtscore.corpus.formats import json_lines
from mgtscore.corpus.formats.json_limits import (
    TOO_DEEP,
    TOO_MANY_VALUES,
    has_too_many_values,
    is_too_deep,
)
from mgtscore.corpus.stream import BLOCK_BYTES, MAX_ROW_BYTES, ROW_TOO_LARGE, FileStream
from mgtscore.errors import InputError
from mgtscore.limits import MAX_JSON_DEPTH

_ARRAY_OR_INDENTED_OBJECT = re.compile(rb"\s*(\[|\{\s*\n)")
_SPACE = re.compile(r"[ \t\r\n]*")
_LONGEST_STEP = 8 * BLOCK_BYTES  # A step is parsed before its values are counted.

# The standard parser, since it takes what Python writes: NaN, lone surrogates, huge integers.
_raw_decode = json.JSONDecoder(strict=False).raw_decode


def read(stream: FileStream, selection: Selection) -> Iterator[Chunk]:
    if not _ARRAY_OR_INDENTED_OBJECT.match(stream.peek()):
        yield from json_lines.read(stream, selection)
        return
    scanner = _Scanner(stream)
    items: list[object] = []
    chunk_start = 0
    for run in scanner.runs():
        items += run
        if scanner.position - chunk_start >= BLOCK_BYTES:
            yield items
            items, chunk_start = [], scanner.position
    if items:
        yield items


class _Scanner:
    """Walks over the top-level array's punctuation, and leaves each item to the parser."""

    def __init__(self, stream: FileStream) -> None:
        self._stream = stream
        self._decoder = codecs.getincrementaldecoder("utf-8")("surrogateescape")
        self._text = ""
        self._at = 0
        self._discarded = 0
        self._rows = 0
        self._tried_until = 0

    @property
    def position(self) -> int:
        return self._discarded + self._at

    def runs(self) -> Iterator[list[object]]:
        if self._skip("["):
            yield from self._array()
            if self._next_character():
                raise self._malformed("The file goes on after its array")
        while self._next_character():
            yield [self._value()]

    def _array(self) -> Iterator[list[object]]:
        while not self._skip("]"):
            yield self._objects() or [self._value()]
            if not self._skip(",") and self._next_character() != "]":
                raise self._malformed("Expecting ',' or ']'")

    def _objects(self) -> list[object]:
        """All up to the last `}` at hand, if that ends an item: one call for each is slow."""
        if self.position < self._tried_until:
            return []
        ahead = self._text[self._at : self._at + BLOCK_BYTES]
        self._tried_until = sys.maxsize  # Where it fails once, it would often be wasted.
        run = ahead[: ahead.rfind("}") + 1]
        with suppress(RecursionError, ValueError):
            items = json_lines.parse(f"[{run}]".encode(errors="surrogateescape"))
            if isinstance(items, list) and not is_too_deep(*items):
                self._tried_until = self.position + len(ahead)
                self._at += len(run)
                self._rows += len(items)
                return items
        return []

    def _value(self) -> object:
        self._next_character()
        while True:
            try:
                value, end = _raw_decode(self._text, self._at)
            except RecursionError:
                raise self._malformed(f"It {TOO_DEEP}") from None
            except ValueError as error:
                # Only more text tells an unfinished item from a malformed one.
                self._check_unfinished()
                if not self._read_more():
                    raise self._malformed(json_lines.complaint(error)) from None
            else:
                # A bare number may go on in the next block.
                is_whole = not isinstance(value, int | float) or end + 2 < len(self._text)
                if end - self._at > 2 * MAX_JSON_DEPTH and is_too_deep(value):
                    raise self._malformed(f"It {TOO_DEEP}")
                if is_whole or not self._read_more():
                    self._at = end
                    self._rows += 1
                    return value

    def _check_unfinished(self) -> None:
        if len(self._text) - self._at > MAX_ROW_BYTES:
            raise self._malformed(f"It never ends, or {ROW_TOO_LARGE}") from None
        if has_too_many_values(self._text[self._at :].encode(errors="replace")):
            raise self._malformed(f"It never ends, or {TOO_MANY_VALUES}") from None

    def _skip(self, character: str) -> bool:
        found = self._next_character() == character
        self._at += found
        return found

    def _next_character(self) -> str:
        """The next one that isn't white space, or "" at the end of the file."""
        while True:
            if space := _SPACE.match(self._text, self._at):
                self._at = space.end()
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def _read_more(self) -> bool:
        # An item of many blocks is parsed anew each time, so the steps grow.
        held = len(self._text) - self._at
        block = self._stream.read(min(max(BLOCK_BYTES, held), _LONGEST_STEP))
        if block:
            self._text = self._text[self._at :] + self._decoder.decode(block)
            self._discarded, self._at = self.position, 0
        return bool(block)

    def _malformed(self, complaint: str) -> InputError:
        return InputError(
            f"{self._stream.name}, row {self._rows + 1}: malformed JSON. {complaint}.",
            "Check that the file is complete. If it isn't UTF-8, give --encoding.",
        )
