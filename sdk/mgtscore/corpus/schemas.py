"""The shape of a document batch, and one schema for batches that differ."""

from collections.abc import Iterable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from mgtscore.corpus.cells import as_json, as_strings, is_json
from mgtscore.corpus.column_types import plain_type
from mgtscore.corpus.layout import KEPT_TEXT, LABEL_COLUMNS, RESERVED_COLUMNS
from mgtscore.corpus.numbering import BEHIND
from mgtscore.corpus.texts import texts_and_errors
from mgtscore.errors import InputError
from mgtscore.limits import MAX_KEPT_COLUMNS

DOCUMENT_SCHEMA = pa.schema([("id", pa.string()), ("text", pa.string()), ("error", pa.string())])
"""The columns that every document batch starts with. Its label columns follow."""

_MOST_COLUMNS = MAX_KEPT_COLUMNS + 96  # With the labels and the results.
_WIDEST = {
    pa.types.is_signed_integer: pa.int64(),
    pa.types.is_floating: pa.float64(),
    lambda kind: kind in (pa.string(), pa.large_string()): pa.large_string(),
}


def document_batch(
    ids: pa.Array, texts: pa.Array, errors: pa.Array, labels: Mapping[str, pa.Array]
) -> pa.RecordBatch:
    return pa.record_batch({"id": ids, "text": texts, "error": errors, **labels})


def groups_of(batch: pa.RecordBatch, column: str | None) -> list[str | None]:
    """Each row's label as text, so that a CSV's "7" is a Parquet file's 7. None if it has none."""
    if column not in batch.schema.names:
        return [None] * batch.num_rows
    return [(name or "").strip() or None for name in as_strings(batch[column]).to_pylist()]


def checked(batch: pa.RecordBatch) -> pa.RecordBatch:
    """A document batch from the network, made safe to score, or an InputError."""
    try:
        _check_columns(batch.schema)
        batch.validate(full=True)
    except (pa.ArrowException, UnicodeError) as error:
        raise _refusal(f"is not valid Arrow data: {error}") from None
    if batch["id"].null_count:
        raise _refusal("has a row without an id")
    texts, errors = texts_and_errors(batch["text"])
    errors = pc.coalesce(batch["error"], errors)
    if errors.null_count < len(errors):
        texts = pc.if_else(errors.is_null(), texts, None)
    labels = {name: batch[name] for name in batch.schema.names if name not in RESERVED_COLUMNS}
    return document_batch(batch["id"], texts, errors, labels)


def _check_columns(schema: pa.Schema) -> None:
    if len(schema) > _MOST_COLUMNS:
        raise _refusal(f"has over {MAX_KEPT_COLUMNS:,} columns to keep")
    if len(set(schema.names)) < len(schema):
        raise _refusal("has two columns of one name")
    for name in DOCUMENT_SCHEMA.names:
        if name not in schema.names or schema.field(name).type != pa.string():
            raise _refusal(f"has no string column {name!r}")
    for field in schema:
        if field.name in {*RESERVED_COLUMNS, BEHIND} and field.name not in DOCUMENT_SCHEMA.names:
            raise _refusal(f"has the result column {field.name!r}")
        if plain_type(field.type) != field.type:
            raise _refusal(
                f"has a column {field.name[:40]!r} with a dictionary, a view, "
                "or a type that Parquet can't hold"
            )


def _refusal(problem: str) -> InputError:
    return InputError(
        f"The document batch {problem}.",
        "Send the strings id, text and error, and any other columns.",
    )


def with_kept_text(batch: pa.RecordBatch) -> pa.RecordBatch:
    """A batch that has lost its own texts, with a kept column of that name called so again."""
    names = ["text" if name == KEPT_TEXT else name for name in batch.schema.names]
    return batch.rename_columns(names)


def merge_schemas(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """All their columns in first-seen order, with the first one's metadata.

    Types that conflict become JSON, which gives each value back as it was. A label's become
    fractions or strings. A column of nulls alone conflicts with nothing.
    """
    types: dict[str, pa.DataType] = {}
    metadata = None
    for index, schema in enumerate(schemas):
        if index == 0:
            metadata = schema.metadata
        for field in schema:
            known = types.get(field.name, pa.null())
            types[field.name] = _common_type(known, field.type, field.name in LABEL_COLUMNS)
        if len(types) > _MOST_COLUMNS:
            raise InputError(
                f"Together, the rows have over {MAX_KEPT_COLUMNS:,} columns to keep.",
                "Name the ones to keep in --keep-columns.",
            )
    return pa.schema(types, metadata)


def _common_type(first: pa.DataType, second: pa.DataType, is_label: bool) -> pa.DataType:
    if second in (first, pa.null()):
        return first
    if first == pa.null():
        return second
    for is_of_family, widest in _WIDEST.items():
        if is_of_family(first) and is_of_family(second):
            return widest
    if not is_label or any(is_json(kind) or pa.types.is_nested(kind) for kind in (first, second)):
        return pa.json_()
    return pa.float64() if {first, second} == {pa.int64(), pa.float64()} else pa.string()


def conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The batch with exactly the schema's columns; those that it lacks are null."""
    return pa.record_batch([_conformed(batch, field) for field in schema], schema=schema)


def _conformed(batch: pa.RecordBatch, field: pa.Field) -> pa.Array:
    if field.name not in batch.schema.names:
        return pa.nulls(batch.num_rows, field.type)
    column = batch[field.name]
    if column.type == field.type:
        return column
    if is_json(field.type):
        return as_json(column.to_pylist())
    if column.type == pa.null():
        return pa.nulls(len(column), field.type)
    if field.type in (pa.string(), pa.large_string()):
        column = as_strings(column)
    return column.cast(field.type, safe=False)
