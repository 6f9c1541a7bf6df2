"""A corpus's rows as they were written, beside the ids that scoring gave them."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import pyarrow as pa

from mgtscore.corpus import Corpus
from mgtscore.corpus.cells import as_kept
from mgtscore.corpus.chunks import column_names, column_of
from mgtscore.corpus.layout import KEPT_TEXT, Layout, normalised
from mgtscore.errors import InputError


def originals(corpus: Corpus) -> Iterator[tuple[pa.RecordBatch, pa.RecordBatch]]:
    """Of a corpus that keeps all columns: each batch, and its rows under their own names."""
    names, id_type = _first_columns(corpus)
    for batch in corpus:
        found = {own: batch[kept] for kept, own in names.items() if kept in batch.schema.names}
        others = [n for n in batch.schema.names if n not in {*names, "id", "text", "error"}]
        found |= {name: batch[name] for name in others}
        if "id" in names and pa.types.is_integer(id_type):
            with suppress(pa.ArrowInvalid):  # Later ids may be words.
                found[names["id"]] = batch["id"].cast(id_type)
        yield batch, pa.record_batch(found)


def _first_columns(corpus: Corpus) -> tuple[dict[str, str], pa.DataType]:
    """From each column's name in a document batch to the file's, in the file's order."""
    file = corpus.inputs[0]
    if not file.format.has_columns:
        return {"id": "id", KEPT_TEXT: "text"}, pa.string()
    layout = Layout(corpus.options, file.name)
    with file.open(corpus.options.encoding) as stream:
        chunk = next(file.format.read(stream, layout), [])
    columns: Sequence[str] = column_names(chunk)
    if not columns:
        return {"text": "text"}, pa.string()
    layout.see(columns)
    if len(layout.texts) > 1:
        raise InputError(
            f"{file.name} has two texts in a row, which may get different verdicts.",
            "Split a corpus with one text in each row.",
        )
    has_id = layout.id is not None and normalised(layout.id) == "id"
    id_type = as_kept(column_of(chunk, layout.id or "")).type if has_id else pa.string()
    return {layout.kept.get(column, "id"): column for column in columns}, id_type
