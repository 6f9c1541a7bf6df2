"""A plain text file is one document."""

from collections.abc import Iterator

from mgtscore.corpus.chunks import Chunk, Selection
from mgtscore.corpus.stream import FileStream
from mgtscore.limits import MAX_DOCUMENT_BYTES


def read(stream: FileStream, _: Selection) -> Iterator[Chunk]:
    text = b""
    # What lies beyond the limit needn't be read for the text to become an error row.
    while len(text) <= MAX_DOCUMENT_BYTES and (block := stream.read()):
        text += block
    yield [text]
