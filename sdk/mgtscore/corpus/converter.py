"""From the chunks of one input to document batches."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mgtscore.corpus.cells import as_kept, as_label, as_strings
from mgtscore.corpus.chunks import Chunk, column_names, column_of, is_record, text_column_of
from mgtscore.corpus.layout import PAIR_COLUMNS, Layout, ReadOptions
from mgtscore.corpus.numbering import BEHIND
from mgtscore.corpus.schemas import document_batch
from mgtscore.corpus.texts import texts_and_errors


class Converter:
    """Gives one input's columns their roles. Rows without an id are left to be `numbered`."""

    def __init__(self, options: ReadOptions, where: str, *, is_delimited: bool = False) -> None:
        self.layout = Layout(options, where)
        self._is_delimited = is_delimited

    def convert(self, chunk: Chunk) -> pa.RecordBatch:
        has_columns = not isinstance(chunk, list) or any(map(is_record, chunk))
        if has_columns:
            self.layout.see(column_names(chunk))
        # Bare texts have no column, so any name reads them.
        text_columns = self.layout.texts or ["text"]
        ids, is_missing = self._ids(chunk)
        carried = self._carried(chunk)
        parts = []
        for behind, name in enumerate(text_columns):
            part = document_batch(ids, *self._texts(chunk, name), carried)
            if is_missing.any():
                steps = pa.array(np.full(len(chunk), behind, np.int8), mask=~is_missing)
                part = part.append_column(BEHIND, steps)
            parts.append(part)
        return parts[0] if len(parts) == 1 else _interleaved(parts)

    def _texts(self, chunk: Chunk, name: str) -> tuple[pa.Array, pa.Array]:
        column = text_column_of(chunk, name)
        return texts_and_errors(pc.fill_null(column, b"") if self._is_delimited else column)

    def _ids(self, chunk: Chunk) -> tuple[pa.Array, np.ndarray]:
        if self.layout.id is None:
            return pa.repeat("", len(chunk)), np.ones(len(chunk), bool)
        ids = as_strings(column_of(chunk, self.layout.id))
        # A bare number could be another row's id, and lend that row this one's verdict.
        return ids.fill_null("row-"), np.asarray(ids.is_null())

    def _carried(self, chunk: Chunk) -> dict[str, pa.Array]:
        layout = self.layout
        labels = {
            label: as_label(column_of(chunk, layout.labels[label]))
            for label in layout.label_names
            if label in layout.labels
        }
        convert = as_strings if self._is_delimited else as_kept
        return labels | {name: convert(column_of(chunk, own)) for own, name in layout.kept.items()}


def _interleaved(parts: list[pa.RecordBatch]) -> pa.RecordBatch:
    """Each pair's two texts as neighbouring rows, told apart by `part`."""
    both = pa.concat_batches(parts)
    if "part" in both.schema.names:
        both = both.drop_columns(["part"])
    order = np.arange(both.num_rows).reshape(2, -1).T.ravel()
    names = pa.array(PAIR_COLUMNS * parts[0].num_rows, pa.string())
    return both.take(order).append_column("part", names)
