"""The Arrow types that a batch may carry: Parquet stores them, and no value hides its size."""

from collections.abc import Iterable

import pyarrow as pa

_DEEPEST = 32  # Parquet opens no file with lists 50 deep.
_WIDEST_BINARY = 1024  # A null takes as much room as a value.
_PLAIN = {pa.string_view(): pa.string(), pa.binary_view(): pa.binary()}


def plain_type(kind: pa.DataType, depth: int = 0) -> pa.DataType | None:
    """The type of the same values without dictionaries or views. None if there is none."""
    if pa.types.is_dictionary(kind):
        return plain_type(kind.value_type, depth)
    if isinstance(kind, pa.JsonType):
        return pa.json_()
    if isinstance(kind, pa.BaseExtensionType):
        storage = plain_type(kind.storage_type, depth)
        return kind if storage == kind.storage_type else None
    if kind.num_fields or pa.types.is_nested(kind):
        return _plain_nested(kind, depth) if kind.num_fields and depth < _DEEPEST else None
    if pa.types.is_fixed_size_binary(kind) and not 0 < kind.byte_width <= _WIDEST_BINARY:
        return None
    return None if pa.types.is_interval(kind) else _PLAIN.get(kind, kind)


def _plain_nested(kind: pa.DataType, depth: int) -> pa.DataType | None:
    members = []
    for field in _members(kind):
        if (member := plain_type(field.type, depth + 1)) is None:
            return None
        members.append(field.with_type(member))
    if pa.types.is_struct(kind):
        return pa.struct(members)
    if pa.types.is_map(kind):
        return pa.map_(*members[0].type, keys_sorted=kind.keys_sorted)
    if pa.types.is_fixed_size_list(kind):
        return pa.list_(members[0], kind.list_size)
    if pa.types.is_large_list(kind):
        return pa.large_list(members[0])
    return pa.list_(members[0]) if pa.types.is_list(kind) else None


def unpacked(array: pa.Array) -> pa.Array:
    """The array in its plain type, if it has one."""
    kind = plain_type(array.type)
    return array if kind is None or kind == array.type else array.cast(kind)


def field_count(kinds: Iterable[pa.DataType]) -> int:
    """These, and the members of the nested ones."""
    storages = (getattr(kind, "storage_type", kind) for kind in kinds)
    return sum(1 + field_count(field.type for field in _members(kind)) for kind in storages)


def _members(kind: pa.DataType) -> list[pa.Field]:
    return [kind.field(index) for index in range(kind.num_fields)]
