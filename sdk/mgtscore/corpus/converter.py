"""From the chunks of one input to document batches."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mgtscore.corpus.cells import as_label, as_strings
from mgtscore.corpus.chunks import Chunk, column_names, column_of, is_record, text_column_of
from mgtscore.corpus.layout import PAIR_COLUMNS, Layout, ReadOptions
from mgtscore.corpus.schemas import document_batch
from mgtscore.corpus.texts import texts_and_errors


class Converter:
    """Gives one input's columns their roles, and numbers its documents from `first_row`."""

    def __init__(
        self, options: ReadOptions, where: str, first_row: int = 0, *, null_is_empty: bool = False
    ) -> None:
        self.layout = Layout(options, where)
        self.next_row = first_row
        self._null_is_empty = null_is_empty

    def convert(self, chunk: Chunk) -> pa.RecordBatch:
        has_columns = not isinstance(chunk, list) or any(map(is_record, chunk))
        if has_columns:
            self.layout.see(column_names(chunk))
        # Bare texts have no column, so any name reads them.
        text_columns = self.layout.texts or ["text"]
        ids = self._ids(chunk, documents_per_row=len(text_columns))
        labels = {
            label: as_label(column_of(chunk, self.layout.labels[label]))
            for label in self.layout.label_names
            if label in self.layout.labels
        }
        parts = [document_batch(ids, *self._texts(chunk, name), labels) for name in text_columns]
        batch = parts[0] if len(parts) == 1 else _interleaved(parts)
        self.next_row += batch.num_rows
        return batch

    def _texts(self, chunk: Chunk, name: str) -> tuple[pa.Array, pa.Array]:
        column = text_column_of(chunk, name)
        return texts_and_errors(pc.fill_null(column, b"") if self._null_is_empty else column)

    def _ids(self, chunk: Chunk, documents_per_row: int) -> pa.Array:
        ids = None if self.layout.id is None else as_strings(column_of(chunk, self.layout.id))
        if ids is not None and not ids.null_count:
            return ids
        numbers = as_strings(pa.array(self.next_row + documents_per_row * np.arange(len(chunk))))
        if ids is None:
            return numbers
        # A bare number could be another row's id, and lend that row this one's verdict.
        return pc.coalesce(ids, pc.binary_join_element_wise("row", numbers, "-"))


def _interleaved(parts: list[pa.RecordBatch]) -> pa.RecordBatch:
    """Each pair's two texts as neighbouring rows, told apart by `part`."""
    both = pa.concat_batches(parts)
    if "part" in both.schema.names:
        both = both.drop_columns(["part"])
    order = np.arange(both.num_rows).reshape(2, -1).T.ravel()
    names = pa.array(PAIR_COLUMNS * parts[0].num_rows, pa.string())
    return both.take(order).append_column("part", names)
