"""From the paths, patterns and URIs that a user gives to the files that they mean."""

import os
import posixpath
from collections.abc import Sequence
from fnmatch import fnmatchcase

import pyarrow as pa
from pyarrow import fs

from mgtscore.corpus.files import InputFile
from mgtscore.corpus.formats import FORMATS, MARKDOWN, format_of
from mgtscore.corpus.locations import Source, is_uri, joined, locate, shown
from mgtscore.errors import InputError

_KNOWN_FORMATS = f"Use {', '.join(FORMATS)}; all but Parquet may also end in .gz or .zst."
_WILDCARDS = frozenset("*?[")
_ANY_FOLDERS = "**"
_MOST_ANY_FOLDERS = 3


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
        for (given, info), file_format in zip(listing.entries, formats, strict=True):
            # Beside tables, Markdown describes the data set and is no part of it.
            if file_format and not (has_tables and file_format is MARKDOWN):
                relative = posixpath.relpath(f"/{info.path}", root)
                location = given if is_uri(given) else info.path
                files.append(
                    InputFile(shown(given), relative, location, info.size, info.mtime_ns or 0)
                )
            else:
                skipped.append(shown(given))
        if len(files) == found_before:
            problem = (
                "holds no file of a known format" if listing.is_folder else "has no known format"
            )
            raise InputError(f"{shown(listing.source)} {problem}.", _KNOWN_FORMATS)
    return files, skipped


def split_pattern(source: str) -> tuple[str, list[str]]:
    """The folder before a source's first wildcard, and the names from there on."""
    path, mark, query = source.partition("?") if is_uri(source) else (source, "", "")
    names = path.split("/")
    fixed = next((at for at, name in enumerate(names) if _WILDCARDS & set(name)), None)
    if fixed is None:
        return source, []
    folder = "/".join([*names[:fixed], ""]) or "."
    return folder + mark + query, [name for name in names[fixed:] if name]


class _Listing:
    """One source's files, each with the name that the user would give it."""

    def __init__(self, source: str) -> None:
        self.source = source
        self._name = repr(shown(source)[:200])
        try:
            self._list()
        except (OSError, ValueError, RuntimeError, pa.ArrowException) as error:
            cause = (
                os.strerror(error.errno) if isinstance(error, OSError) and error.errno else error
            )
            raise InputError(
                f"{self._name} can't be opened: {cause}.", "Check the path and its permissions."
            ) from None

    def _list(self) -> None:
        base, pattern = split_pattern(self.source)
        # A file may really have such a character in its name.
        if pattern and _info(self.source).type != fs.FileType.NotFound:
            base, pattern = self.source, []
        info = _info(base)
        # An empty string, as from an unset shell variable, doesn't mean the current folder.
        if not base or info.type == fs.FileType.NotFound:
            raise InputError(f"{self._name} doesn't exist.", "Check the path.")
        if info.type == fs.FileType.Unknown:
            raise InputError(f"{self.source} is a pipe or a device.", "Save it to a file first.")
        self.is_folder = info.type == fs.FileType.Directory
        self.folder = info.path.rstrip("/") if self.is_folder else posixpath.dirname(info.path)
        self.entries = self._below(base, pattern) if self.is_folder else [(base, info)]
        if pattern and not self.entries:
            raise InputError(f"No file matches {self._name}.", "Check the pattern.")

    def _below(self, base: str, pattern: list[str]) -> list[tuple[str, fs.FileInfo]]:
        if pattern.count(_ANY_FOLDERS) > _MOST_ANY_FOLDERS:
            raise ValueError(f"a pattern may have {_ANY_FOLDERS} {_MOST_ANY_FOLDERS} times")
        filesystem = locate(base)[0]
        is_shallow = len(pattern) == 1 and format_of(pattern[0]) is not None
        selector = fs.FileSelector(f"{self.folder}/", recursive=not is_shallow)
        found = filesystem.get_file_info(selector)
        for info in found[:] if is_shallow else []:
            # Spark names its folders as if they were files.
            if info.type == fs.FileType.Directory and is_listed([info.base_name], pattern):
                found += filesystem.get_file_info(fs.FileSelector(info.path, recursive=True))
        files = {
            tuple(info.path.removeprefix(self.folder).strip("/").split("/")): info
            for info in found
            if info.type == fs.FileType.File
        }
        return [
            (joined(base, "/".join(names)), files[names])
            for names in sorted(files)
            if is_listed(names, pattern)
        ]


def _info(source: str) -> fs.FileInfo:
    filesystem, path = locate(source)
    return filesystem.get_file_info(path)


def is_listed(names: Sequence[str], pattern: Sequence[str]) -> bool:
    """Whether a folder, under a pattern or none, brings what lies at this path below it."""
    return not any(name.startswith(".") for name in names) and _matches(names, pattern)


def _matches(names: Sequence[str], pattern: Sequence[str]) -> bool:
    """A folder that matches brings all that it holds."""
    if not pattern or not names:
        return not pattern
    if pattern[0] == _ANY_FOLDERS:
        return _matches(names, pattern[1:]) or _matches(names[1:], pattern)
    return fnmatchcase(names[0], pattern[0]) and _matches(names[1:], pattern[1:])
