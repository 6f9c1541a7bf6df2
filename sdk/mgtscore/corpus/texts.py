"""A column of texts, with the reason for each one that can't be scored."""

from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from mgtscore.corpus.cells import Column, is_bytes, is_missing, plain, valid_strings
from mgtscore.limits import MAX_DOCUMENT_BYTES

MISSING = "The text is missing."
TOO_LARGE = f"The text is over the limit of {MAX_DOCUMENT_BYTES / 2**20:g} MiB."
NOT_UNICODE = "The text is not valid Unicode. If its file isn't UTF-8, give --encoding."


@dataclass(frozen=True)
class Unreadable:
    """Holds the place of a row that a reader couldn't parse."""

    cause: str


def texts_and_errors(column: Column) -> tuple[pa.Array, pa.Array]:
    """Two string arrays. In each row, exactly one of them is null."""
    if isinstance(column, list):
        return _one_by_one(column)
    array = plain(column)
    if not (pa.types.is_string(array.type) or is_bytes(array.type)):
        return _one_by_one(array.to_pylist())
    texts = valid_strings(array)
    if texts is None or texts.null_count or _longest(texts) > MAX_DOCUMENT_BYTES:
        return _one_by_one(array.cast(pa.binary()).to_pylist())
    return texts, pa.nulls(len(texts), pa.string())


def _longest(texts: pa.Array) -> int:
    return pc.max(pc.binary_length(texts)).as_py() or 0


def _one_by_one(values: list[object]) -> tuple[pa.Array, pa.Array]:
    errors = [_error(value) for value in values]
    texts = [None if error else value for value, error in zip(values, errors, strict=True)]
    return pa.array(texts, pa.string()), pa.array(errors, pa.string())


def _error(value: object) -> str | None:
    if isinstance(value, str | bytes):
        return _content_error(value)
    if isinstance(value, Unreadable):
        return value.cause
    if is_missing(value):
        return MISSING
    return f"The text is not a string: its type is {type(value).__name__}."


def _content_error(text: str | bytes) -> str | None:
    if len(text) <= MAX_DOCUMENT_BYTES and not text.isascii():
        try:
            if isinstance(text, str):
                text = text.encode()
            else:
                text.decode()
        except UnicodeError:
            return NOT_UNICODE
    return TOO_LARGE if len(text) > MAX_DOCUMENT_BYTES else None
