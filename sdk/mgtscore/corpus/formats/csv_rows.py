"""Where the rows of a CSV file end, which only a strict reading of its quotes can tell."""

import re

from mgtscore.corpus.formats.csv_header import Header


class RowGrammar:
    def __init__(self, header: Header) -> None:
        delimiter, spaced = header.delimiter, header.spaced
        self._spaced = spaced
        inside = rf"[^{delimiter}\r\n]"
        after_space = rf"(?<=[{delimiter}] )"
        cell_start = rf"(?:(?<!{inside})|{after_space})" if spaced else rf"(?<!{inside})"
        # Groups are atomic, as possessive ones misbehave before Python 3.11.5.
        quoted = rf'{cell_start}(?>(?:"[^"]*+")+)'
        # Anywhere but at a cell's start, a quote is a character, as in 5".
        literal = rf'(?!{cell_start})"'
        unquoted = r'[^"\r\n]*+'
        cells = rf"{unquoted}(?>(?:(?:{quoted}(?!{inside})|{literal}){unquoted})*)"
        # A spreadsheet's empty row is bare delimiters. In a lone column, spaces are a text.
        blank = rf"[{delimiter} ]+[\r\n]" if len(header.names) > 1 else "(?!)"
        self._rows = re.compile(
            rf"(?>(?:{blank}|[\r\n])*)((?>(?:(?!{blank}){cells}[\r\n])*))".encode()
        )
        self._text_after_quote = re.compile(rf'{cells}{quoted}(?!"){inside}'.encode())
        self._space = re.compile(rf"({quoted})|(?<=[{delimiter}]) ".encode())

    def split(self, data: bytes) -> tuple[bytes, bytes]:
        """The whole, well-formed rows that `data` starts with, less blank ones; and the rest."""
        runs, end = [], 0
        while (match := self._rows.match(data, end)) and match.end() > end:
            runs.append(match[1])
            end = match.end()
        rows, rest = b"".join(runs), data[end:]
        return self._space.sub(rb"\1", rows) if self._spaced else rows, rest

    def is_malformed(self, rest: bytes) -> bool:
        """Whether no more data could make a row of what `split` left."""
        return self._text_after_quote.match(rest) is not None
