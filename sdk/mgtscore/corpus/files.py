"""From the paths and URIs that a user gives to the files that they mean."""

import os
import posixpath
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from mgtscore.corpus.formats import FORMATS, MARKDOWN, Format, format_of
from mgtscore.corpus.stream import FileStream
from mgtscore.errors import InputError

Source = str | os.PathLike[str]

_URI = re.compile(r"[a-z][a-z0-9+.-]+://", re.IGNORECASE)
_KNOWN_FORMATS = f"Use {', '.join(FORMATS)}; all but Parquet may also end in .gz or .zst."


@dataclass(frozen=True)
class InputFile:
    """All that another process needs to read one file by itself."""

    name: str
    """Its path or URI, as the user would write it."""
    relative: str
    """Its path below the folder that holds all the sources."""
    filesystem: fs.FileSystem
    path: str
    size: int
    format: Format

    @contextmanager
    def open(self, encoding: str) -> Iterator[FileStream]:
        """The open file. Whatever stops it being read becomes an InputError that names it."""
        try:
            with self.filesystem.open_input_file(self.path) as stored:
                yield FileStream(stored, self.name, encoding)
        except UnicodeError as error:
            raise InputError(
                f"{self.name} is not valid {encoding}: {error}.", "Give the right --encoding."
            ) from None
        except (OSError, pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
            raise InputError(
                f"{self.name} can't be read: {str(error).strip().rstrip('.')}.",
                "Check that it is readable, complete, and of the format that its suffix says.",
            ) from error


def is_uri(name: str) -> bool:
    return _URI.match(name) is not None


def locate(source: Source) -> tuple[fs.FileSystem, str]:
    name = os.fspath(source)
    if is_uri(name):
        filesystem, path = fs.FileSystem.from_uri(name)
        return filesystem, path
    # Not `resolve`: a link's own name has the suffix, as in Hugging Face's cache.
    return fs.LocalFileSystem(), Path(name).expanduser().absolute().as_posix()


def resolve(sources: Sequence[Source]) -> tuple[list[InputFile], list[str]]:
    """The files to read, in order, and the names of those in folders that are left out."""
    if not sources:
        raise InputError("No input was given.", "Name a file or a folder.")
    listings = [_Listing(os.fspath(source)) for source in sources]
    folders = [posixpath.normpath(f"/{listing.folder.lstrip('/')}") for listing in listings]
    root = posixpath.commonpath(folders)
    files: list[InputFile] = []
    skipped: list[str] = []
    for listing in listings:
        found_before = len(files)
        formats = [format_of(info.path) for _, info in listing.entries]
        has_tables = any(found and found.has_columns for found in formats)
        for (name, info), file_format in zip(listing.entries, formats, strict=True):
            # Beside tables, Markdown describes the data set and is no part of it.
            if file_format and not (has_tables and file_format is MARKDOWN):
                relative = posixpath.relpath(f"/{info.path}", root)
                files.append(
                    InputFile(name, relative, listing.filesystem, info.path, info.size, file_format)
                )
            else:
                skipped.append(name)
        if len(files) == found_before:
            problem = (
                "holds no file of a known format" if listing.is_folder else "has no known format"
            )
            raise InputError(f"{listing.source} {problem}.", _KNOWN_FORMATS)
    return files, skipped


class _Listing:
    """One source's files, each with the name that the user would give it."""

    def __init__(self, source: str) -> None:
        self.source = source
        try:
            self.filesystem, path = locate(source)
            info = self.filesystem.get_file_info(path)
            # An empty string, as from an unset shell variable, doesn't mean the current folder.
            if not source or info.type == fs.FileType.NotFound:
                raise InputError(f"{source[:200]!r} doesn't exist.", "Check the path.")
            if info.type == fs.FileType.Unknown:
                raise InputError(f"{source} is a pipe or a device.", "Save it to a file first.")
            self.is_folder = info.type == fs.FileType.Directory
            self.folder = path.rstrip("/") if self.is_folder else posixpath.dirname(path)
            self.entries = self._below() if self.is_folder else [(source, info)]
        except (OSError, ValueError, RuntimeError, pa.ArrowException) as error:
            cause = (
                os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
            )
            raise InputError(
                f"{source[:200]!r} can't be opened: {cause}.", "Check the path and its permissions."
            ) from None

    def _below(self) -> list[tuple[str, fs.FileInfo]]:
        found = self.filesystem.get_file_info(fs.FileSelector(f"{self.folder}/", recursive=True))
        files = {
            tuple(info.path.removeprefix(self.folder).strip("/").split("/")): info
            for info in found
            if info.type == fs.FileType.File
        }
        base, mark, query = (
            self.source.partition("?") if is_uri(self.source) else (self.source, "", "")
        )
        return [
            (posixpath.join(base, *parts) + mark + query, files[parts])
            for parts in sorted(files)
            if not any(part.startswith(".") for part in parts)
        ]
