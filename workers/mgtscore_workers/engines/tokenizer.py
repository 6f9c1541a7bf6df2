"""From a text to the windows of token ids that a checkpoint reads."""

import json
import os
import re
import sys
from collections.abc import Iterator, Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from mgtscore_workers.engines.builds import built
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.engine import Window

# Shards already fill the cores. The library's own threads would compete with the lanes.
os.environ["TOKENIZERS_PARALLELISM"] = "false"

_PIECE = 50_000
_BETWEEN_WORDS = re.compile(r"(?<=\w) (?=\w)")


class Tokenized(NamedTuple):
    windows: list[Window]
    truncated: bool


class WindowTokenizer:
    def __init__(self, checkpoint: Checkpoint, window_tokens: int = sys.maxsize) -> None:
        def export(path: Path) -> None:
            loading = import_module(f"{__package__}.loading")
            path.write_text(json.dumps(loading.describe_tokenizer(checkpoint)))

        # transformers takes seconds to import, so it is asked once and its answer kept.
        saved = json.loads(built(checkpoint.build_path("tokenizer-1.json"), export).read_bytes())
        self._tokenizer = Tokenizer.from_str(saved["tokenizer"])
        self._prefix = np.array(saved["prefix"], np.int32)
        self._suffix = np.array(saved["suffix"], np.int32)
        self.window_tokens: int = min(window_tokens, saved["window_tokens"])
        self.vocabulary_size: int = self._tokenizer.get_vocab_size()

    @property
    def room(self) -> int:
        """How many of a window's tokens are the text's own."""
        return self.window_tokens - len(self._prefix) - len(self._suffix)

    def __call__(self, texts: Sequence[str], max_windows: int = 0) -> list[Tokenized]:
        """Each text's windows, or only its first `max_windows` full ones."""
        limit = max_windows * self.room or sys.maxsize
        return [self.cut(each, limit) for each in self.ids(texts, limit)]

    def ids(self, texts: Sequence[str], limit: int = sys.maxsize) -> Iterator[Window]:
        """Each text's own tokens. A long one may end anywhere past `limit`."""
        short = iter(self._ids([text for text in texts if len(text) <= _PIECE]))
        return (next(short) if len(text) <= _PIECE else self._long(text, limit) for text in texts)

    def cut(self, ids: Window, limit: int = sys.maxsize) -> Tokenized:
        if not len(ids):
            return Tokenized([], truncated=False)
        read = ids[:limit]
        # Of equal length: a short last window would be judged on too little.
        count = -(-len(read) // self.room)
        parts = np.array_split(read, count) if count > 1 else [read]
        return Tokenized(list(map(self.framed, parts)), truncated=len(read) < len(ids))

    def framed(self, ids: Window) -> Window:
        return np.concatenate((self._prefix, ids, self._suffix))

    def _ids(self, texts: list[str]) -> list[Window]:
        encodings = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [np.array(each.ids, np.int32) for each in encodings]

    def _long(self, text: str, limit: int) -> Window:
        """Piece by piece, as the tokenizer takes 150 bytes a character, and only past `limit`."""
        pieces: list[Window] = []
        start = 0
        while start < len(text) and sum(map(len, pieces)) <= limit:
            gap = _BETWEEN_WORDS.search(text, start + _PIECE, start + 2 * _PIECE)
            stop = gap.start() if gap else start + 2 * _PIECE
            pieces += self._ids([text[start:stop]])
            start = stop
        return np.concatenate(pieces)
