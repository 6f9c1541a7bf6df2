"""One pass over some files, or over a span of one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby

import pyarrow as pa

from mgtscore.corpus.chunks import Chunk, Selection, grouped
from mgtscore.corpus.converter import Converter
from mgtscore.corpus.files import InputFile
from mgtscore.corpus.layout import ALL_COLUMNS, ReadOptions, normalised
from mgtscore.corpus.stream import Span


class Reading:
    """Gives document batches whose missing ids still have to be `numbered`."""

    def __init__(
        self, files: Sequence[InputFile], options: ReadOptions, span: Span | None = None
    ) -> None:
        self.bytes_read = 0
        """As they are stored."""
        self.rows_by_file: list[int] = []
        """Of the files that have been read to their end."""
        self._files = files
        self._options = options
        self._span = span

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        for has_columns, files in groupby(self._files, lambda file: file.format.has_columns):
            if has_columns:
                for file in files:
                    yield from self._table(file)
            else:
                # Converted together: a batch for each small file costs more than reading it.
                kept = {ALL_COLUMNS, "text"} & set(map(normalised, self._options.keep_columns))
                converter = Converter(ReadOptions(keep_columns=tuple(kept)), "The text files")
                yield from map(converter.convert, grouped(self._named(files, converter.layout)))

    def _table(self, file: InputFile) -> Iterator[pa.RecordBatch]:
        converter = Converter(self._options, file.name, is_delimited=file.format.delimited)
        if self._span:
            # A file's first rows settle its columns, for every span alike.
            with file.open(self._options.encoding) as stream:
                converter.see(next(file.format.read(stream, converter.layout), []))
        rows = 0
        chunks = self._chunks(file, converter.layout)
        for batch in chain.from_iterable(map(converter.batches, chunks)):
            rows += batch.num_rows
            yield batch
        self.rows_by_file.append(rows)

    def _named(self, files: Iterable[InputFile], selection: Selection) -> Iterator[object]:
        for file in files:
            for (text,) in self._chunks(file, selection):
                yield {"id": file.relative, "text": text}
            self.rows_by_file.append(1)

    def _chunks(self, file: InputFile, selection: Selection) -> Iterator[Chunk]:
        bytes_before = self.bytes_read
        with file.open(self._options.encoding, self._span) as stream:
            for chunk in file.format.read(stream, selection):
                self.bytes_read = bytes_before + stream.stored_bytes_read
                stream.rows += len(chunk)
                yield chunk
        self.bytes_read = bytes_before + (len(self._span) if self._span else file.size)
