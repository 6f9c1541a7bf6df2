"""One open file: its bytes as UTF-8, and how far they have been read."""

import codecs
from functools import cached_property

import pyarrow as pa

from mgtscore.errors import InputError
from mgtscore.limits import MAX_DOCUMENT_BYTES

BLOCK_BYTES = 2**20

MAX_ROW_BYTES = 8 * MAX_DOCUMENT_BYTES
"""The most that a reader holds of one row. JSON's escapes can make a text six times as long."""

ROW_TOO_LARGE = f"is over the limit of {MAX_ROW_BYTES / 2**20:g} MiB"

# Parallel zstd opens with a skippable frame.
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"\x28\xb5\x2f\xfd": "zstd", b"\x50\x2a\x4d\x18": "zstd"}
_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # Before UTF-16's, which it starts with.
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}


def check_encoding(encoding: str) -> None:
    try:
        "a".encode(encoding)
    except (LookupError, ValueError):
        raise InputError(
            f"{encoding!r} is not a text encoding.",
            "Give --encoding a name such as utf-8, cp1252 or utf-16.",
        ) from None


class FileStream:
    def __init__(self, stored: pa.NativeFile, name: str, encoding: str) -> None:
        self.stored = stored
        self.name = name
        self.stored_bytes_read = 0
        self._encoding = encoding
        self._ahead = b""
        self._at_start = True

    def read(self, size: int = BLOCK_BYTES) -> bytes:
        """About `size` more bytes of UTF-8, without a byte-order mark; none at the end."""
        block, self._ahead = self._ahead, b""
        if not block:
            block = self._utf8.read(size)
            self.stored_bytes_read = self.stored.tell()
        if self._at_start:
            block, self._at_start = block.removeprefix(codecs.BOM_UTF8), False
        return block

    def peek(self) -> bytes:
        """The block that `read` will give next."""
        self._ahead = self.read()
        return self._ahead

    @cached_property
    def _utf8(self) -> pa.NativeFile:
        # First bytes tell more than a suffix: browsers unpack downloads and keep the name.
        source, encoding = self.stored, self._encoding
        start = source.read(4)
        source.seek(0)
        if codecs.lookup(encoding).name == "utf-8":
            encoding = _announced(start, _BYTE_ORDER_MARKS) or encoding
        if compression := _announced(start, _COMPRESSIONS):
            # Unbuffered, a decompressor would ask an object store for 64 KiB at a time.
            buffered = pa.BufferedInputStream(source, BLOCK_BYTES)
            source = pa.CompressedInputStream(buffered, compression)
        return pa.transcoding_input_stream(source, encoding, "utf-8")


def _announced(start: bytes, names: dict[bytes, str]) -> str | None:
    return next((name for magic, name in names.items() if start.startswith(magic)), None)
