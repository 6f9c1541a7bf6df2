"""Which of the server's own files a client may have it read."""

from collections.abc import Sequence
from pathlib import Path
from urllib.parse import unquote, urlsplit

from mgtscore.corpus import Corpus, ReadOptions
from mgtscore.corpus.files import is_uri
from mgtscore.errors import ForbiddenError


class DataRoots:
    def __init__(self, roots: Sequence[Path]) -> None:
        self._roots = [root.resolve() for root in roots]

    def corpus(self, uris: Sequence[str], options: ReadOptions) -> Corpus:
        # Checked before opening, so that an error can't tell what exists outside the roots.
        corpus = Corpus([self._allowed(uri) for uri in uris], options)
        for file in corpus.files:  # A folder may hold links that lead out.
            self._allowed(file)
        return corpus

    def _allowed(self, uri: str) -> Path:
        name = unquote(urlsplit(uri).path) if uri.startswith("file:///") else uri
        path = Path(name)
        is_path = path.is_absolute() and not is_uri(name) and "\0" not in name
        if not is_path or not any(map(path.resolve().is_relative_to, self._roots)):
            raise ForbiddenError(
                f"{uri[:200]!r} is not an absolute path under one of the server's data roots.",
                "Upload the file, or start the server with --data-root.",
            )
        return path
