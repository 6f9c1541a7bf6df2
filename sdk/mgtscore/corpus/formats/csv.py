"""CSV and TSV.

Arrow parses the cells, but we cut the blocks. Its own streaming reader fails on a row longer
than a block, and takes a quote that never closes as one cell with every later row inside it.
"""

import re
from collections.abc import Iterable, Iterator
from functools import reduce

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv as arrow_csv

from mgtscore.corpus.cells import as_strings, is_scalar
from mgtscore.corpus.chunks import Chunk, Selection
from mgtscore.corpus.formats.csv_header import Header, find_header
from mgtscore.corpus.stream import BLOCK_BYTES, MAX_ROW_BYTES, ROW_TOO_LARGE, FileStream
from mgtscore.errors import InputError

_QUOTING_RULE = 'Quote each cell that holds a delimiter, a line break or a ", and double that ".'


def read(stream: FileStream, selection: Selection, usual: str) -> Iterator[Chunk]:
    """Batches of binary columns, so that a cell that isn't UTF-8 costs only its own row."""
    head = stream.read()
    header = find_header(head, selection.known, usual)
    if header is None:
        return
    if any("\0" in name for name in header.names):
        raise InputError(
            f"The header of {stream.name} is not text.", "If the file isn't UTF-8, give --encoding."
        )
    yield pa.record_batch([pa.array([], pa.binary())] * len(header.names), names=header.names)
    yield from _Body(stream, header).batches(head[header.end :])


class _Body:
    def __init__(self, stream: FileStream, header: Header) -> None:
        self._stream = stream
        self._header = header
        self._rows = 0
        # A quote opens a cell only at the cell's start; elsewhere it is a character, as in 5".
        # The groups are atomic, as possessive ones misbehave before Python 3.11.5.
        inside = rf"[^{header.delimiter}\r\n]"
        quoted = rf'(?<!{inside})(?>(?:"[^"]*+")+)'
        cells = rf'[^"\r\n]*+(?>(?:(?:{quoted}(?!{inside})|(?<={inside})")[^"\r\n]*+)*)'
        self._whole_rows = re.compile(rf"(?>(?:{cells}[\r\n])*)".encode())
        self._text_after_quote = re.compile(rf'{cells}{quoted}(?!"){inside}'.encode())

    def batches(self, pending: bytes) -> Iterator[pa.RecordBatch]:
        at_end = False
        while True:
            rows = self._whole_rows.match(pending)
            if rows and rows.end():
                yield from self._parsed(rows[0])
                pending = pending[rows.end() :]
            if self._text_after_quote.match(pending):
                raise self._refusal("a quoted cell goes on after its closing quote", _QUOTING_RULE)
            if len(pending) > MAX_ROW_BYTES:
                raise self._refusal(
                    f"a quote never closes, or the row {ROW_TOO_LARGE}", _QUOTING_RULE
                )
            if at_end:
                break
            # Doubling keeps the time linear for a row of many blocks.
            block = self._stream.read(max(BLOCK_BYTES, len(pending)))
            at_end = not block
            pending += block or b"\n"
        if pending:
            raise self._refusal(
                "the file ends inside a quoted cell", f"Check that it is complete. {_QUOTING_RULE}"
            )

    def _parsed(self, rows: bytes) -> Iterator[pa.RecordBatch]:
        """The rows without the blank ones, which spreadsheets leave as bare delimiters."""
        delimiter = self._header.delimiter
        ragged = []

        def on_ragged(row: arrow_csv.InvalidRow) -> str:
            if not row.text.strip(delimiter + " \t"):
                return "skip"
            ragged.append(row)
            return "error"

        positions = [str(position) for position in range(len(self._header.names))]
        try:
            table = arrow_csv.read_csv(
                # After a line break, a text's leading U+FEFF isn't taken for a byte-order mark.
                pa.BufferReader(b"\n" + rows),
                arrow_csv.ReadOptions(
                    use_threads=False, block_size=len(rows) + 1, column_names=positions
                ),
                arrow_csv.ParseOptions(
                    delimiter=delimiter, newlines_in_values=True, invalid_row_handler=on_ragged
                ),
                arrow_csv.ConvertOptions(
                    column_types=dict.fromkeys(positions, pa.binary()),
                    null_values=[""],
                    strings_can_be_null=True,
                ),
            )
        except pa.ArrowInvalid:
            if not ragged:
                raise
            self._rows += ragged[0].number - 1
            raise self._refusal(
                f"it has {ragged[0].actual_columns} cells, and the header {len(positions)}",
                f"Check that the file is complete. {_QUOTING_RULE}",
            ) from None
        self._rows += table.num_rows
        if len(positions) > 1 and all(column.null_count for column in table.columns):
            table = table.filter(reduce(pc.or_, map(pc.is_valid, table.columns)))
        yield from table.rename_columns(self._header.names).to_batches()

    def _refusal(self, problem: str, remedy: str) -> InputError:
        return InputError(f"{self._stream.name}, row {self._rows + 1}: {problem}.", remedy)


def write(
    sink: pa.NativeFile, schema: pa.Schema, batches: Iterable[pa.RecordBatch], delimiter: str
) -> None:
    flat = pa.schema((f.name, f.type if is_scalar(f.type) else pa.string()) for f in schema)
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
    return pc.replace_substring_regex(cells, f"^'{_FORMULA}", r"\1", max_replacements=1)
