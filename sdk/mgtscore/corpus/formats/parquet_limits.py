"""How many rows of a Parquet row group can be read at once, by what its footer says of them."""

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from mgtscore.corpus.stream import BLOCK_BYTES, FileStream
from mgtscore.limits import MAX_EXPANSION

_SLACK = 16
_READ_BYTES = 128 * 2**20
"""The most that one read may come to, if all its values are the longest that they can be."""
_ROW_BYTES = 2**30
_FREE_GROUP_BYTES = 256 * 2**20
_VALUE_BYTES = 16


def rows_per_read(
    stream: FileStream, file: pq.ParquetFile, index: int, leaves: list[int], most: int
) -> int:
    """Of these leaf columns. Refuses a group that would fill the memory even row by row."""
    group = file.metadata.row_group(index)
    chunks = {leaf: group.column(leaf) for leaf in leaves}
    sizes = {leaf: chunk.total_uncompressed_size for leaf, chunk in chunks.items()}
    packed = sum(chunk.total_compressed_size for chunk in chunks.values())
    # It may all be one page, which is unpacked whole.
    if sum(sizes.values()) > max(_FREE_GROUP_BYTES, MAX_EXPANSION * packed):
        raise stream.too_packed(f"a row group unpacks to over {MAX_EXPANSION:,} times its size")

    def row_bytes(longest: dict[int, int]) -> int:
        values = (c.num_values * (_VALUE_BYTES + longest.get(at, 0)) for at, c in chunks.items())
        return max(1, int(sum(values) // group.num_rows))

    # The sizes count a dictionary's entry once, however many rows repeat it.
    longest = {leaf: sizes[leaf] for leaf, chunk in chunks.items() if _has_entries(chunk)}
    if row_bytes(longest) * most > _SLACK * _READ_BYTES:  # Else looking costs more than it saves.
        longest = {leaf: _longest_entry(stream, file, index, leaf) for leaf in longest}
    if row_bytes(longest) > _ROW_BYTES:
        raise stream.too_packed(f"one row may unpack to over {_ROW_BYTES / 2**30:g} GiB")
    usual = BLOCK_BYTES * group.num_rows // max(1, sum(sizes.values()))
    return max(1, int(min(usual, _READ_BYTES // row_bytes(longest), most)))


def _has_entries(chunk: pq.ColumnChunkMetaData) -> bool:
    return chunk.physical_type == "BYTE_ARRAY" and any("DICT" in name for name in chunk.encodings)


def _longest_entry(stream: FileStream, file: pq.ParquetFile, index: int, leaf: int) -> int:
    coded = pq.ParquetFile(
        stream.stored,
        metadata=file.metadata,
        read_dictionary=[leaf],
        buffer_size=BLOCK_BYTES,
        pre_buffer=False,
        arrow_extensions_enabled=False,
    )
    array = next(coded.reader.iter_batches(1, [index], [leaf], use_threads=False)).column(0)
    while pa.types.is_nested(array.type):
        array = array.field(0) if pa.types.is_struct(array.type) else array.values
    if not pa.types.is_dictionary(array.type):
        return 0
    return pc.max(pc.binary_length(array.dictionary)).as_py() or 0
