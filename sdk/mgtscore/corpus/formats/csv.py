"""CSV and TSV.

Arrow parses the cells, but we cut the blocks. Its own streaming reader fails on a row longer
than a block, and takes a quote that never closes as one cell with every later row inside it.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from mgtscore.corpus.cells import as_strings, is_scalar
from mgtscore.corpus.chunks import Chunk, Selection
from mgtscore.corpus.formats.csv_header import Header, find_header
from mgtscore.corpus.formats.csv_rows import RowGrammar
from mgtscore.corpus.formats.tsv_quotes import QuoteDetector
from mgtscore.corpus.stream import BLOCK_BYTES, MAX_ROW_BYTES, ROW_TOO_LARGE, FileStream
from mgtscore.errors import InputError

_SHORT_CELLS_BYTES = 4 * BLOCK_BYTES  # Each of their batches costs more to take in.
_RAGGED_ROW = re.compile(r"Row #(\d+): Expected (\d+) columns, got (\d+)")
_QUOTING_RULE = 'Quote each cell that holds a delimiter, a line break or a ", and double that ".'


def read(stream: FileStream, selection: Selection, usual: str) -> Iterator[Chunk]:
    """Batches of binary columns, so that a cell that isn't UTF-8 costs only its own row."""
    head = stream.read()
    header = find_header(head, selection.header_names, usual)
    if header is None:
        return
    if any("\0" in name for name in header.names):
        raise InputError(
            f"The header of {stream.name} is not text.", "If the file isn't UTF-8, give --encoding."
        )
    # As pandas calls them, so that each can be kept.
    names = [name if name.strip() else f"Unnamed: {at}" for at, name in enumerate(header.names)]
    header = replace(header, names=names)
    yield pa.record_batch([pa.array([], pa.binary())] * len(header.names), names=header.names)
    # From the header's line break on, so that one comes before every row.
    body = head[len(head[: header.end].rstrip(b"\r\n")) :]
    yield from _Body(stream, header, selection).batches(body)


class _Body:
    def __init__(self, stream: FileStream, header: Header, selection: Selection) -> None:
        self._stream = stream
        self._header = header
        self._keep_blank = selection.numbers_rows
        self._block_bytes = BLOCK_BYTES if selection.coded is None else _SHORT_CELLS_BYTES
        self._rows = 0

    def batches(self, pending: bytes) -> Iterator[pa.RecordBatch]:
        grammar = RowGrammar(self._header, keep_blank=self._keep_blank)
        quotes = QuoteDetector(self._header)
        at_end = False
        while True:
            if quotes.finds_stray_quote(pending, at_end=at_end):
                grammar = RowGrammar(self._header, quoting=False, keep_blank=self._keep_blank)
            rows, pending = grammar.split(pending)
            if rows:
                yield from self._parsed(rows, quoting=grammar.quoting)
            if not quotes.undecided and grammar.is_malformed(pending):
                raise self._refusal("a quoted cell goes on after its closing quote", _QUOTING_RULE)
            if len(pending) > MAX_ROW_BYTES:
                raise self._refusal(
                    f"a quote never closes, or the row {ROW_TOO_LARGE}", _QUOTING_RULE
                )
            if at_end:
                break
            # Doubling keeps the time linear for a row of many blocks.
            block = self._stream.read(max(self._block_bytes, len(pending)))
            at_end = not block
            pending += block or b"\n"
        if pending.strip(b"\r\n"):
            raise self._refusal(
                "the file ends inside a quoted cell", f"Check that it is complete. {_QUOTING_RULE}"
            )

    def _parsed(self, rows: bytes, *, quoting: bool) -> Iterator[pa.RecordBatch]:
        positions = [str(position) for position in range(len(self._header.names))]
        # Arrow's own memory, which its I/O thread can free without the GIL. After a line break,
        # a text's leading U+FEFF isn't taken for a byte-order mark.
        block = pa.BufferOutputStream()
        block.writelines([b"\n", rows])
        try:
            table = arrow_csv.read_csv(
                block.getvalue(),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(rows) + 1, column_names=positions
                ),
                arrow_csv.ParseOptions(
                    delimiter=self._header.delimiter,
                    quote_char='"' if quoting else False,
                    newlines_in_values=True,
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(positions, pa.binary()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid as error:
            # Not `invalid_row_handler`, which fails on a row that isn't UTF-8.
            if not (ragged := _RAGGED_ROW.search(str(error))):
                raise
            self._rows += int(ragged[1]) - 1
            raise self._refusal(
                f"the header has {ragged[2]} cells, and this row {ragged[3]}",
                f"Check that the file is complete. {_QUOTING_RULE}",
            ) from None
        self._rows += table.num_rows
        yield from table.rename_columns(self._header.names).to_batches()

    def _refusal(self, problem: str, remedy: str) -> InputError:
        return InputError(f"{self._stream.name}, row {self._rows + 1}: {problem}.", remedy)


def write(
    sink: pa.NativeFile, schema: pa.Schema, batches: Iterable[pa.RecordBatch], delimiter: str
) -> None:
    names = _guarded(pa.array(schema.names, pa.string())).to_pylist()
    kinds = (kind if is_scalar(kind) else pa.string() for kind in schema.types)
    flat = pa.schema(zip(names, kinds, strict=True))
    options = arrow_csv.WriteOptions(delimiter=delimiter)
    with arrow_csv.CSVWriter(sink, flat, write_options=options) as writer:
        for batch in batches:
            columns = [
                _guarded(as_strings(column)) if field.type == pa.string() else column
                for column, field in zip(batch.columns, flat, strict=True)
            ]
            writer.write_batch(pa.record_batch(columns, schema=flat))


# A spreadsheet runs a cell that starts like this. Cells that look guarded already get a guard
# too, so that taking one off always gives the original.
_FORMULA = r"('*[=+\-@\t\r])"


def _guarded(cells: pa.Array) -> pa.Array:
    guarded = pc.replace_substring_regex(cells, f"^{_FORMULA}", r"'\1", max_replacements=1)
    is_number = pc.match_substring_regex(cells, r"^-\d+(\.\d+)?$")
    return pc.if_else(is_number, cells, guarded)


def unguarded(cells: pa.Array) -> pa.Array:
    if not pc.any(pc.starts_with(cells, "'")).as_py():
        return cells
    return pc.replace_substring_regex(cells, f"^'{_FORMULA}", r"\1", max_replacements=1)
