"""Columns of ids and labels, from Python values or any Arrow type."""

import json
import reprlib
from collections.abc import Sequence
from typing import TypeAlias

import msgspec
import pyarrow as pa

Column: TypeAlias = pa.Array | list[object]


def plain(array: pa.Array) -> pa.Array:
    """The same values without a dictionary, and strings of every kind as `string`."""
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if is_json(array.type):
        array = array.storage
    if pa.types.is_large_string(array.type) or pa.types.is_string_view(array.type):
        return array.cast(pa.string())
    return array


def is_scalar(kind: pa.DataType) -> bool:
    """Whether a label column may keep this type."""
    return bool(
        pa.types.is_primitive(kind) or pa.types.is_decimal(kind) or pa.types.is_string(kind)
    ) and not pa.types.is_interval(kind)


def is_json(kind: pa.DataType) -> bool:
    return isinstance(kind, pa.JsonType)


def is_bytes(kind: pa.DataType) -> bool:
    return kind in (pa.binary(), pa.large_binary(), pa.binary_view())


def is_missing(value: object) -> bool:
    return value is None or (isinstance(value, float) and value != value)


def valid_strings(array: pa.Array) -> pa.Array | None:
    """Strings or bytes as `string`, or None unless all of them are UTF-8."""
    try:
        strings = array.cast(pa.string())
        strings.validate(full=True)  # Parquet's reader doesn't.
    except pa.ArrowInvalid:
        return None
    return strings


def as_strings(column: Column) -> pa.Array:
    """Scalars as they are written, and nested values as JSON."""
    if isinstance(column, list):
        return _spelled(column)
    array = plain(column)
    if pa.types.is_string(array.type) or is_bytes(array.type):
        strings = valid_strings(array)
        return _spelled(array.cast(pa.binary()).to_pylist()) if strings is None else strings
    return array.cast(pa.string()) if is_scalar(array.type) else _spelled(array.to_pylist())


def as_typed(column: Column) -> pa.Array:
    """The values in their own type, or as strings where they have none in common."""
    if isinstance(column, list):
        kinds = {type(value) for value in column if not is_missing(value)}
        if bool in kinds and len(kinds) > 1:  # Arrow would read `true` beside 0.5 as 1.0.
            return _spelled(column)
        try:
            column = pa.array(column, from_pandas=True)
        except (pa.ArrowException, OverflowError, TypeError, UnicodeError):
            return _spelled(column)
    array = plain(column)
    return as_strings(array) if pa.types.is_string(array.type) or is_bytes(array.type) else array


def as_label(column: Column) -> pa.Array:
    """Scalars in their own type, and anything else as strings."""
    array = as_typed(column)
    return array if is_scalar(array.type) else as_strings(column)


def as_kept(column: Column) -> pa.Array:
    """Unchanged. Values that no one Arrow type would give back as they were become JSON."""
    if not isinstance(column, list):
        return column.dictionary_decode() if pa.types.is_dictionary(column.type) else column
    kinds = {type(value) for value in column if not is_missing(value)}
    if kinds <= {str} or kinds == {bytes}:
        return as_strings(column) if kinds else pa.nulls(len(column))
    if kinds.isdisjoint({dict, list, tuple, str}):
        typed = as_typed(column)
        if not pa.types.is_string(typed.type):
            return typed
    return as_json(column)


def as_json(values: Sequence[object]) -> pa.Array:
    texts = [None if is_missing(value) else _json_text(value) for value in values]
    return pa.array(texts, pa.string()).cast(pa.json_())


def _json_text(value: object) -> str:
    try:
        return msgspec.json.encode(value, enc_hook=str).decode()
    except UnicodeError:  # A lone surrogate, which only an escape can hold.
        return json.dumps(value, default=str)
    except (RecursionError, TypeError, ValueError, OverflowError):
        return json.dumps(_spelling(value))


def _spelled(values: Sequence[object]) -> pa.Array:
    return pa.array([None if is_missing(v) else _spelling(v) for v in values], pa.string())


def _spelling(value: object) -> str:
    """What isn't Unicode is escaped, the same way in a truth file, rather than end a long run."""
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace")
    if isinstance(value, (bool, list, tuple, dict)):
        try:
            value = json.dumps(value, ensure_ascii=False, default=str)
        except (RecursionError, TypeError, ValueError):
            value = reprlib.repr(value)
    return str(value).encode(errors="backslashreplace").decode()
