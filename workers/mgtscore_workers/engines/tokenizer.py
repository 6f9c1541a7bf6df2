"""From texts to the windows of token ids that a checkpoint reads."""

import json
import os
import re
import sys
from array import array
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import numpy.typing as npt
from tokenizers import Tokenizer, normalizers, pre_tokenizers

from mgtscore_workers.engines.builds import intact
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.engine import Logits, Window
from mgtscore_workers.memo import Memo

# Shards already fill the cores. The library's own threads would compete with the lanes.
os.environ["TOKENIZERS_PARALLELISM"] = "false"

_PIECE = 50_000
_BETWEEN_WORDS = re.compile(r"(?<=\w) (?=\w)")

Mask = npt.NDArray[np.bool_]


@dataclass(frozen=True)
class Tokenized:
    """Some documents' windows, in a few flat arrays that cost next to nothing to send."""

    ids: Window
    """All the windows, end to end."""
    lengths: npt.NDArray[np.int64]
    """Of each window."""
    views: Logits
    """For each window, the logits of whatever reads it before the engine. Often no columns."""
    counts: npt.NDArray[np.int64]
    """Each document's number of windows: 0 if the model can read nothing in it."""
    truncated: Mask
    """For each document."""

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def windows(self) -> list[Window]:
        return [
            self.ids[start:stop] for start, stop in pairwise([0, *self.lengths.cumsum().tolist()])
        ]

    def sums(self, values: npt.NDArray[Any]) -> npt.NDArray[np.float64]:
        """Of a value, or a row of them, for each window. Every document must have a window."""
        return np.add.reduceat(values, self.counts.cumsum() - self.counts, dtype=np.float64)

    def means(self, values: npt.NDArray[Any]) -> npt.NDArray[np.float64]:
        """As `sums`, over each document's number of windows."""
        return (self.sums(values).T / self.counts).T

    def where(self, documents: Mask) -> "Tokenized":
        if documents.all():
            return self
        windows = documents.repeat(self.counts)
        return Tokenized(
            self.ids[windows.repeat(self.lengths)],
            self.lengths[windows],
            self.views[windows],
            self.counts[documents],
            self.truncated[documents],
        )


class WindowTokenizer:
    def __init__(self, checkpoint: Checkpoint, window_tokens: int = sys.maxsize) -> None:
        def export(path: Path) -> None:
            loading = import_module(f"{__package__}.loading")
            path.write_text(json.dumps(loading.describe_tokenizer(checkpoint)))

        # transformers takes seconds to import, so it is asked once and its answer kept.
        saved = json.loads(intact(checkpoint.build_path("tokenizer-1.json"), export).read_bytes())
        self._tokenizer = Tokenizer.from_str(saved["tokenizer"])
        self._words = Memo(self._packed_ids) if _reads_each_word_alone(self._tokenizer) else None
        self._prefix = np.array(saved["prefix"], np.int32)
        self._suffix = np.array(saved["suffix"], np.int32)
        self.window_tokens: int = min(window_tokens, saved["window_tokens"])

    @property
    def vocabulary_size(self) -> int:
        return int(self._tokenizer.get_vocab_size())

    @property
    def room(self) -> int:
        """How many of a window's tokens are the text's own."""
        return self.window_tokens - len(self._prefix) - len(self._suffix)

    def __call__(self, texts: Sequence[str], max_windows: int = 0) -> Tokenized:
        """Each text's windows, or only its first `max_windows` full ones."""
        limit = max_windows * self.room or sys.maxsize
        return self.cut(list(self.ids(texts, limit)), limit)

    def ids(self, texts: Sequence[str], limit: int = sys.maxsize) -> Iterator[Window]:
        """Each text's own tokens. A long one may end anywhere past `limit`."""
        short = iter(self._ids([text for text in texts if len(text) <= _PIECE]))
        return (next(short) if len(text) <= _PIECE else self._long(text, limit) for text in texts)

    def cut(self, documents: Sequence[Window], limit: int = sys.maxsize) -> Tokenized:
        """A document's windows are equally long: a short last one would be judged on too little."""
        whole = np.fromiter(map(len, documents), np.int64)
        read = np.minimum(whole, limit)
        counts = -(-read // self.room)
        shortest, longer = np.divmod(read.repeat(counts), counts.repeat(counts))
        places = np.arange(counts.sum()) - (counts.cumsum() - counts).repeat(counts)
        lengths = shortest + (places < longer) + len(self._prefix) + len(self._suffix)

        ends = lengths.cumsum()[:, None]
        frames = np.hstack(
            [
                ends - lengths[:, None] + np.arange(len(self._prefix)),
                ends + np.arange(-len(self._suffix), 0),
            ]
        )
        ids, is_own = np.empty(lengths.sum(), np.int32), np.ones(lengths.sum(), bool)
        ids[frames], is_own[frames] = np.concatenate((self._prefix, self._suffix)), False
        ids[is_own] = np.concatenate([ids[:0], *(document[:limit] for document in documents)])
        return Tokenized(
            ids, lengths, np.empty((len(lengths), 0), np.float32), counts, read < whole
        )

    def framed(self, ids: Window) -> Window:
        return np.concatenate((self._prefix, ids, self._suffix))

    def _ids(self, texts: list[str]) -> list[Window]:
        if self._words is not None:
            ids_of = self._words.__getitem__
            packed = (b"".join(map(ids_of, text.split(" "))) for text in texts)
            return [np.frombuffer(each, np.int32) for each in packed]
        encodings = self._tokenizer.encode_batch_fast(texts, add_special_tokens=False)
        return [np.array(each.ids, np.int32) for each in encodings]

    def _packed_ids(self, word: str) -> bytes:
        return array("i", self._tokenizer.encode(word, add_special_tokens=False).ids).tobytes()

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


def _reads_each_word_alone(tokenizer: Tokenizer) -> bool:
    """BERT's looks across no space, so a word's tokens can be remembered."""
    added = tokenizer.get_added_tokens_decoder().values()
    return (
        isinstance(tokenizer.normalizer, normalizers.BertNormalizer)
        and isinstance(tokenizer.pre_tokenizer, pre_tokenizers.BertPreTokenizer)
        and not any(re.search(r"\s", token.content) for token in added)
    )
