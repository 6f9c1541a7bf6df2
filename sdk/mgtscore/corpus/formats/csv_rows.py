"""Where the rows of a CSV file end, which only a strict reading of its quotes can tell."""

import re

from mgtscore.corpus.formats.csv_header import Header


def _any_number_of(pattern: str) -> str:
    """Like `(?:pattern)*+`, which misbehaves before Python 3.11.5.

    The engine holds some memory for each repetition until its atomic group ends, so repeating
    in runs keeps a text of a million quotes from costing a hundred times its size.
    """
    return rf"(?>(?>(?:{pattern}){{1,1000}})*)"


class RowGrammar:
    def __init__(self, header: Header) -> None:
        self._spaced = header.spaced
        delimiter = re.escape(header.delimiter)
        in_cell = rf"[^{delimiter}\r\n]"
        cell_start = rf"(?<!{in_cell})"
        if header.spaced:
            cell_start = rf"(?:{cell_start}|(?<={delimiter} ))"
        # A doubled quote reads as one quoted piece ending and the next beginning.
        piece = r'"[^"]*+"'
        quoted = cell_start + piece + _any_number_of(piece)
        # Anywhere but at a cell's start, a quote is a character, as in 5".
        literal = rf'(?!{cell_start})"'
        unquoted = r'[^"\r\n]*+'
        cells = unquoted + _any_number_of(rf"(?:{quoted}(?!{in_cell})|{literal}){unquoted}")
        # A spreadsheet's empty row is bare delimiters. In a lone column, spaces are a text.
        blank = rf"[{delimiter} ]++[\r\n]" if len(header.names) > 1 else "(?!)"
        blank_rows = _any_number_of(rf"{blank}|[\r\n]")
        filled_rows = _any_number_of(rf"(?!{blank}){cells}[\r\n]")

        self._rows = re.compile(rf"{blank_rows}({filled_rows})".encode())
        self._text_after_quote = re.compile(rf'{cells}{quoted}(?!"){in_cell}'.encode())
        self._quoted_or_space = re.compile(rf"({quoted})|(?<={delimiter}) ".encode())

    def split(self, data: bytes) -> tuple[bytes, bytes]:
        """The whole, well-formed rows that `data` starts with, less blank ones; and the rest."""
        runs, end = [], 0
        while (match := self._rows.match(data, end)) and match.end() > end:
            runs.append(match[1])
            end = match.end()
        rows = b"".join(runs)
        if self._spaced:
            rows = self._quoted_or_space.sub(rb"\1", rows)
        return rows, data[end:]

    def is_malformed(self, rest: bytes) -> bool:
        """Whether no more data could make a row of what `split` left."""
        return self._text_after_quote.match(rest) is not None
