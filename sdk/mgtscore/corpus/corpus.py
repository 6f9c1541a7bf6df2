"""Files and folders as one stream of document batches."""

import os
import posixpath
from collections.abc import Iterator, Sequence
from copy import copy
from typing import Self

import pyarrow as pa

from mgtscore.corpus.cutting import cut_by_bytes
from mgtscore.corpus.files import InputFile
from mgtscore.corpus.layout import DEFAULT_OPTIONS, ReadOptions
from mgtscore.corpus.listing import resolve
from mgtscore.corpus.locations import Source, is_uri, shown
from mgtscore.corpus.numbering import numbered
from mgtscore.corpus.reading import Reading
from mgtscore.corpus.stream import check_encoding
from mgtscore.limits import BATCH_BYTES


class Corpus:
    """Iterating gives every row of every file, in order and in bounded memory."""

    def __init__(self, sources: Sequence[Source], options: ReadOptions = DEFAULT_OPTIONS) -> None:
        check_encoding(options.encoding)
        self.options = options
        sources = [sources] if isinstance(sources, str | os.PathLike) else sources
        self.inputs, skipped = resolve(sources)
        more = f" and {len(sources) - 1} more" if len(sources) > 1 else ""
        self.name = posixpath.basename(shown(sources[0]).rstrip("/")) + more
        """For people to read."""
        self.skipped: list[str] = skipped
        """Files in the given folders that aren't read: unknown formats, Markdown beside tables."""
        self.stored_bytes = sum(file.size for file in self.inputs)
        self._reading = Reading([], options)

    @property
    def files(self) -> list[str]:
        return [file.location if is_uri(file.name) else file.name for file in self.inputs]

    @property
    def rows_by_file(self) -> list[int]:
        """Of the files that the latest iteration has finished."""
        return self._reading.rows_by_file

    @property
    def fraction_read(self) -> float:
        """The share of the input's stored bytes that the latest iteration has consumed."""
        if len(self.rows_by_file) == len(self.inputs):
            return 1.0
        return min(1.0, self._reading.bytes_read / max(1, self.stored_bytes))

    def keep(self, column: str) -> None:
        """Read this column as a label too, from the next iteration on."""
        self.options = self.options.keeping(column)

    def only(self, file: InputFile) -> Self:
        """A corpus of one of its files."""
        single = copy(self)
        single.inputs, single.name, single.stored_bytes = [file], file.relative, file.size
        return single

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        self._reading = Reading(self.inputs, self.options)
        return cut_by_bytes(numbered(self._reading), BATCH_BYTES)
