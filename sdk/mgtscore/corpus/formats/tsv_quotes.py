"""Whether a TSV file quotes its cells as CSV does, or was joined with tabs and nothing more."""

from mgtscore.corpus.formats.csv_header import Header


class QuoteDetector:
    """Read as CSV, a stray quote would swallow every row up to the next one."""

    def __init__(self, header: Header) -> None:
        self._tabs = len(header.names) - 1
        self.undecided = header.delimiter == "\t" and self._tabs > 0
        """Whether every line so far has been one row, as it is in a file that quotes nothing."""

    def finds_stray_quote(self, data: bytes, *, at_end: bool) -> bool:
        """Whether a cell in these lines opens with a quote that is part of its text."""
        if not self.undecided:
            return False
        whole = data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1]
        lines = [line for line in whole.splitlines() if line.strip()]
        if any(line.count(b"\t") != self._tabs for line in lines):
            self.undecided = False
            return False
        # The last line's quote may close on the next.
        found = any(map(_has_stray_quote, lines if at_end else lines[:-1]))
        self.undecided = not found and not at_end
        return found


def _has_stray_quote(line: bytes) -> bool:
    quoted = (cell[1:] for cell in line.split(b"\t") if cell.startswith(b'"'))
    return any(cell.replace(b'""', b"").partition(b'"')[1:] != (b'"', b"") for cell in quoted)
