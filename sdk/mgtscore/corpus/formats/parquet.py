"""Parquet, read a few pages at a time however large its row groups are."""

from collections.abc import Iterable, Iterator
from functools import partial

import pyarrow as pa
import pyarrow.parquet as pq

from mgtscore.corpus.chunks import Chunk, Selection
from mgtscore.corpus.column_types import plain_type
from mgtscore.corpus.cutting import ROW_OVERHEAD, cut_by_bytes
from mgtscore.corpus.formats.parquet_limits import rows_per_read
from mgtscore.corpus.layout import normalised
from mgtscore.corpus.stream import BLOCK_BYTES, FileStream, Span

ROW_GROUP_BYTES = 32 * 2**20

_LARGE_BYTES = 16 * BLOCK_BYTES  # A larger read is passed on in pieces, as it will be copied.
_MOST_TEXTS = 256
_MOST_SHORT_ROWS = 2**14


def read(stream: FileStream, selection: Selection) -> Iterator[Chunk]:
    opened = partial(pq.ParquetFile, stream.stored, buffer_size=BLOCK_BYTES, pre_buffer=False)
    file = opened()
    columns = selection.see(file.schema_arrow.names)
    yield pa.RecordBatch.from_pylist([], file.schema_arrow).select(columns)
    leaves = [at for at, path in enumerate(file.reader.column_paths) if path[0] in columns]
    coded = [name for name in columns if normalised(name) in (selection.coded or ())]
    file = opened(metadata=file.metadata, read_dictionary=coded) if coded else file
    most = _MOST_TEXTS if selection.coded is None else _MOST_SHORT_ROWS
    counts = [file.metadata.row_group(index).num_rows for index in range(file.num_row_groups)]
    size, total_rows = stream.stored.size(), sum(counts)
    span, rows_before, rows = stream.span or Span(0, size), 0, 0
    for index, count in enumerate(counts):
        # Placed by their rows, the groups fall in order into exactly one span each.
        if count and span.start <= size * rows_before // total_rows < span.stop:
            stream.rows = rows_before
            batch_size = rows_per_read(stream, file, index, leaves, most)
            reads = file.iter_batches(batch_size, [index], columns, use_threads=False)
            for batch, size_read in _gathered(reads, coded):
                rows += batch.num_rows
                stream.count_unpacked(size_read)
                stream.stored_bytes_read = size * rows // total_rows
                is_large = size_read > _LARGE_BYTES
                yield from cut_by_bytes([batch], BLOCK_BYTES) if is_large else [batch]
        rows_before += count


def _gathered(
    reads: Iterable[pa.RecordBatch], coded: list[str]
) -> Iterator[tuple[pa.RecordBatch, int]]:
    """Small reads joined, as each batch has a cost, and with their bytes once unpacked."""
    held, size, schema = [], 0, None
    for batch in reads:
        if schema is None:
            fields = (
                f if f.name in coded else f.with_type(plain_type(f.type) or f.type)
                for f in batch.schema
            )
            schema = pa.schema(fields, batch.schema.metadata)
        held.append(batch if batch.schema == schema else batch.cast(schema))
        size += held[-1].get_total_buffer_size() + ROW_OVERHEAD * batch.num_rows
        if size >= BLOCK_BYTES // 2:
            yield _joined(held), size
            held, size = [], 0
    if held:
        yield _joined(held), size


def _joined(batches: list[pa.RecordBatch]) -> pa.RecordBatch:
    # No copy of a lone batch, which may be large.
    return pa.concat_batches(batches) if len(batches) > 1 else batches[0]


def write(sink: pa.NativeFile, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> None:
    with pq.ParquetWriter(sink, schema, compression="zstd") as writer:
        for group in cut_by_bytes(batches, ROW_GROUP_BYTES):
            writer.write_batch(group)
