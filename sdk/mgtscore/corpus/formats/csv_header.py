"""Where a CSV file's header is, and which delimiter it uses."""

import csv
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from mgtscore.corpus.layout import normalised

_DELIMITERS = ",;\t|"
_MOST_ROWS_ABOVE = 20
_HEAD_BYTES = 128 * 2**10  # The longest cell that the csv module takes by default.


@dataclass(frozen=True)
class Header:
    names: list[str]
    delimiter: str
    end: int
    """The offset of the first byte after it."""
    spaced: bool
    """Whether the file has a space after each delimiter, as people type it."""


def find_header(head: bytes, known: frozenset[str], usual: str) -> Header | None:
    """The first row with a known name, or else the first row; None in a blank file.

    Its delimiter is the one that gives the most known names, then the most cells, then `usual`.
    """

    def merit(header: Header) -> tuple[int, ...]:
        recognised = len(known & set(map(normalised, header.names)))
        return recognised > 0, -header.end, recognised, len(header.names)

    lines = head[:_HEAD_BYTES].splitlines(keepends=True)
    delimiters = dict.fromkeys(usual + _DELIMITERS)
    candidates = (header for delimiter in delimiters for header in _candidates(lines, delimiter))
    return max(candidates, key=merit, default=None)


def _candidates(lines: list[bytes], delimiter: str) -> Iterator[Header]:
    """Rows with more filled cells than any above them: a title is narrower than its table."""
    rows = csv.reader((line.decode(errors="replace") for line in lines), delimiter=delimiter)
    widest = 0
    for cells in islice(rows, _MOST_ROWS_ABOVE + 1):
        filled = sum(bool(cell.strip(_DELIMITERS + " ")) for cell in cells)
        if filled > widest:
            widest = filled
            above, below = lines[: rows.line_num], lines[rows.line_num :]
            spaced = _is_spaced(above[-1], b"".join(below[:1]), delimiter.encode())
            yield Header(cells, delimiter, sum(map(len, above)), spaced)


def _is_spaced(header: bytes, first_row: bytes, delimiter: bytes) -> bool:
    """Stray spaces in the header alone are no reason to take any from the texts."""
    after_header, after_row = (line.partition(delimiter)[2][:1] for line in (header, first_row))
    return after_header == b" " and after_row in (b" ", b'"')
