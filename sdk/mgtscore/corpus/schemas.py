"""The shape of a document batch, and one schema for batches that differ."""

from collections.abc import Iterable, Mapping

import pyarrow as pa
import pyarrow.compute as pc

from mgtscore.corpus.cells import as_strings, is_scalar
from mgtscore.corpus.layout import RESERVED_COLUMNS
from mgtscore.corpus.texts import texts_and_errors
from mgtscore.errors import InputError

DOCUMENT_SCHEMA = pa.schema([("id", pa.string()), ("text", pa.string()), ("error", pa.string())])
"""The columns that every document batch starts with. Its label columns follow."""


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
        batch.validate(full=True)
        _check_columns(batch.schema)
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
    if len(set(schema.names)) < len(schema):
        raise _refusal("has two columns of one name")
    for name in DOCUMENT_SCHEMA.names:
        if name not in schema.names or schema.field(name).type != pa.string():
            raise _refusal(f"has no string column {name!r}")
    for field in schema:
        if field.name in RESERVED_COLUMNS and field.name not in DOCUMENT_SCHEMA.names:
            raise _refusal(f"has the result column {field.name!r}")
        if not is_scalar(field.type):
            raise _refusal(f"has a column {field.name[:40]!r} that isn't of a plain scalar type")


def _refusal(problem: str) -> InputError:
    return InputError(
        f"The document batch {problem}.",
        "Send the strings id, text and error, and scalar labels.",
    )


def merge_schemas(schemas: Iterable[pa.Schema]) -> pa.Schema:
    """All their columns in first-seen order, with the first one's metadata.

    Types that conflict become string. A column of nulls alone conflicts with nothing.
    """
    types: dict[str, pa.DataType] = {}
    metadata = None
    for index, schema in enumerate(schemas):
        if index == 0:
            metadata = schema.metadata
        for field in schema:
            seen = types.get(field.name, pa.null())
            if seen == pa.null():
                types[field.name] = field.type
            elif field.type not in (seen, pa.null()):
                types[field.name] = pa.string()
    return pa.schema(types, metadata)


def conform(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    """The batch with exactly the schema's columns; those that it lacks are null."""
    return pa.record_batch([_conformed(batch, field) for field in schema], schema=schema)


def _conformed(batch: pa.RecordBatch, field: pa.Field) -> pa.Array:
    if field.name not in batch.schema.names:
        return pa.nulls(batch.num_rows, field.type)
    column = batch[field.name]
    if column.type == field.type:
        return column
    return as_strings(column) if field.type == pa.string() else column.cast(field.type)
