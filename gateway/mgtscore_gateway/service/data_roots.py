"""Which of the server's own files and buckets a client may have it read."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote, urlsplit

from mgtscore.corpus import Corpus, ReadOptions
from mgtscore.corpus.files import InputFile
from mgtscore.corpus.listing import split_pattern
from mgtscore.corpus.locations import is_uri, shown
from mgtscore.errors import ForbiddenError, InputError


class DataRoots:
    def __init__(self, roots: Sequence[str], hidden: Sequence[str] = ()) -> None:
        """Nothing in the `hidden` folders is read, wherever they lie: they hold others' texts."""
        self._roots = {_canonical(root): root for root in map(_path_or_uri, roots)}
        self._hidden = [_canonical(_path_or_uri(folder)) for folder in hidden]
        for root in self._roots.values():
            if not is_uri(root) and not Path(root).expanduser().is_dir():
                raise InputError(f"The data root {root} is no folder.", "Check --data-root.")

    def corpus(self, uris: Sequence[str], options: ReadOptions) -> Corpus:
        # Checked before opening, so that an error can't tell what exists outside the roots.
        corpus = Corpus(list(map(self._source, uris)), options)
        corpus.inputs = list(map(self._confined, corpus.inputs))
        return corpus

    def _source(self, given: str) -> str:
        source = _path_or_uri(given)
        if "\0" in source or not (is_uri(source) or Path(source).is_absolute()):
            raise _forbidden(given)
        place = _canonical(source)
        root = self._root_of(place, given)
        if not is_uri(source):
            self._root_of(_canonical(split_pattern(source)[0]), given)
            return source
        # Only the root's own keys and settings are used: a client's could name another host.
        if {".", ".."} & set(place) or not _has_no_other_settings(source, self._roots[root]):
            raise _forbidden(given)
        return urlsplit(self._roots[root])._replace(path=urlsplit(source).path).geturl()

    def _confined(self, file: InputFile) -> InputFile:
        """A folder may hold links that lead out."""
        self._root_of(_canonical(file.location), file.name)
        if is_uri(file.location):
            return file
        return replace(file, location=os.path.realpath(file.location), is_confined=True)

    def _root_of(self, place: tuple[str, ...], name: str) -> tuple[str, ...]:
        def holds(folder: tuple[str, ...]) -> bool:
            return place[: len(folder)] == folder

        root = next(filter(holds, self._roots), None)
        if root is None or any(map(holds, self._hidden)):
            raise _forbidden(name)
        return root


def _path_or_uri(name: str) -> str:
    return unquote(urlsplit(name).path) if name.startswith("file:///") else name


def _canonical(source: str) -> tuple[str, ...]:
    """Its names from the top down, with every link followed."""
    if not is_uri(source):
        return Path(os.path.realpath(Path(source).expanduser())).parts
    scheme, _, path = shown(source).partition("://")
    return f"{scheme.lower()}://", *filter(None, unquote(path).split("/"))


def _has_no_other_settings(uri: str, root: str) -> bool:
    own, allowed = urlsplit(uri), urlsplit(root)
    has_own_keys = "@" in own.netloc and own.netloc != allowed.netloc
    return not has_own_keys and own.query in ("", allowed.query)


def _forbidden(name: str) -> ForbiddenError:
    return ForbiddenError(
        f"{shown(name)[:200]!r} is no absolute path or URI under the server's data roots.",
        "Upload the file, or start the server with --data-root.",
    )
