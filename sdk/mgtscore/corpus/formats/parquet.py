"""Parquet, read a few pages at a time however large its row groups are."""

from collections.abc import Iterable, Iterator

import pyarrow as pa
import pyarrow.parquet as pq

from mgtscore.corpus.chunks import Chunk, Selection
from mgtscore.corpus.cutting import cut_by_bytes
from mgtscore.corpus.stream import BLOCK_BYTES, FileStream, Span

ROW_GROUP_BYTES = 32 * 2**20

# The metadata understates texts that repeat, as it counts a dictionary's entries once.
_MOST_ROWS_PER_READ = 256


def read(stream: FileStream, selection: Selection) -> Iterator[Chunk]:
    file = pq.ParquetFile(stream.stored, buffer_size=BLOCK_BYTES, pre_buffer=False)
    columns = selection.see(file.schema_arrow.names)
    yield pa.RecordBatch.from_pylist([], file.schema_arrow).select(columns)
    size, total_rows = stream.stored.size(), max(1, file.metadata.num_rows)
    span, rows_before, rows = stream.span or Span(0, size), 0, 0
    for index in range(file.num_row_groups):
        group = file.metadata.row_group(index)
        # Placed by their rows, the groups fall in order into exactly one span each.
        if span.start <= size * rows_before // total_rows < span.stop:
            batch_size = _rows_per_read(group)
            for batch in file.iter_batches(batch_size, [index], columns, use_threads=False):
                rows += batch.num_rows
                stream.stored_bytes_read = size * rows // total_rows
                yield batch
        rows_before += group.num_rows


def _rows_per_read(group: pq.RowGroupMetaData) -> int:
    fitting: int = BLOCK_BYTES * group.num_rows // max(1, group.total_byte_size)
    return max(1, min(fitting, _MOST_ROWS_PER_READ))


def write(sink: pa.NativeFile, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with pq.ParquetWriter(sink, schema, compression="zstd") as writer:
        for group in cut_by_bytes(batches, ROW_GROUP_BYTES):
            writer.write_batch(group)
