"""One input file, as another process can find and open it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import pyarrow as pa

from mgtscore.corpus.formats import Format, format_of
from mgtscore.corpus.locations import is_local, locate
from mgtscore.corpus.stream import FileStream, Span
from mgtscore.errors import ForbiddenError, InputError


@dataclass(frozen=True)
class InputFile:
    name: str
    """Its path or URI, for messages."""
    relative: str
    """Its path below the folder that holds all the sources."""
    location: str
    size: int
    modified: int
    """In nanoseconds."""
    is_confined: bool = False
    """Whether its path was found to have no links, and must not gain one."""

    @property
    def format(self) -> Format:
        found = format_of(self.relative)
        assert found, "Only files of a known format are listed."
        return found

    @contextmanager
    def open(self, encoding: str, span: Span | None = None) -> Iterator[FileStream]:
        """The open file. Whatever stops it being read becomes an InputError that names it."""
        try:
            filesystem, path = locate(self.location)
            with filesystem.open_input_file(path) as stored:
                self.require_unchanged()
                yield FileStream(stored, self.name, encoding, span)
            self.require_unchanged()
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not valid {encoding}: {error}.", "Give the right --encoding."
            ) from None
        except (OSError, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise InputError(
                f"{self.name} can't be read: {str(error).strip().rstrip('.')}.",
                "Check that it is readable, complete, and of the format that its suffix says.",
            ) from error

    def require_unchanged(self) -> None:
        filesystem, path = locate(self.location)
        if self.is_confined and os.path.realpath(path) != path:
            raise ForbiddenError(f"{self.name} has become a link.", "Submit it again.")
        now = filesystem.get_file_info(path)
        # A bucket's listing has milliseconds, and its answer for one object has not.
        grain = 1 if is_local(filesystem) else 10**9
        if (now.size, (now.mtime_ns or 0) // grain) != (self.size, self.modified // grain):
            raise InputError(
                f"{self.name} has changed since it was listed.",
                "Start again once nothing writes to it: two versions are never mixed.",
            )
