"""Files and folders as one stream of document batches."""

import os
import posixpath
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

import pyarrow as pa

from mgtscore.corpus.chunks import Chunk, Selection, grouped
from mgtscore.corpus.converter import Converter
from mgtscore.corpus.cutting import cut_by_bytes
from mgtscore.corpus.files import InputFile, Source, resolve
from mgtscore.corpus.layout import DEFAULT_OPTIONS, ReadOptions
from mgtscore.corpus.stream import check_encoding
from mgtscore.limits import BATCH_BYTES


class Corpus:
    """Iterating gives every row of every file, in order and in bounded memory."""

    def __init__(self, sources: Sequence[Source], options: ReadOptions = DEFAULT_OPTIONS) -> None:
        check_encoding(options.encoding)
        self.options = options
        sources = [sources] if isinstance(sources, str | os.PathLike) else sources
        self._inputs, skipped = resolve(sources)
        more = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
        self.name = posixpath.basename(os.fspath(sources[0]).split("?")[0].rstrip("/")) + more
        """For people to read. It leaves out folders, and so any credentials in a URI."""
        self.files: list[str] = [file.name for file in self._inputs]
        self.skipped: list[str] = skipped
        """Files in the given folders that aren't read: unknown formats, Markdown beside tables."""
        self.stored_bytes = sum(file.size for file in self._inputs)
        self._bytes_read = 0
        self._finished = False

    @property
    def fraction_read(self) -> float:
        """The share of the input's stored bytes that the latest iteration has consumed."""
        return 1.0 if self._finished else min(1.0, self._bytes_read / max(1, self.stored_bytes))

    def keep(self, column: str) -> None:
        """Read this column as a label too, from the next iteration on."""
        self.options = self.options.keeping(column)

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        self._bytes_read, self._finished = 0, False
        return cut_by_bytes(self._batches(), BATCH_BYTES)

    def _batches(self) -> Iterator[pa.RecordBatch]:
        next_row = 0
        for has_columns, files in groupby(self._inputs, lambda file: file.format.has_columns):
            if has_columns:
                for file in files:
                    converter = Converter(
                        self.options, file.name, next_row, null_is_empty=file.format.delimited
                    )
                    yield from map(converter.convert, self._chunks(file, converter.layout))
                    next_row = converter.next_row
            else:
                # Converted together: a batch for each small file costs more than reading it.
                converter = Converter(DEFAULT_OPTIONS, "The text files", next_row)
                yield from map(converter.convert, grouped(self._named(files, converter.layout)))
                next_row = converter.next_row
        self._finished = True

    def _named(self, files: Iterable[InputFile], selection: Selection) -> Iterator[object]:
        for file in files:
            for (text,) in self._chunks(file, selection):
                yield {"id": file.relative, "text": text}

    def _chunks(self, file: InputFile, selection: Selection) -> Iterator[Chunk]:
        bytes_before = self._bytes_read
        with file.open(self.options.encoding) as stream:
            for chunk in file.format.read(stream, selection):
                self._bytes_read = bytes_before + stream.stored_bytes_read
                yield chunk
        self._bytes_read = bytes_before + file.size
