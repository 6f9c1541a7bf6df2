"""From a text to the windows of token ids that a checkpoint reads."""

import json
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple

import numpy as np
from tokenizers import Tokenizer

from mgtscore_workers.engines.builds import built
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.engine import Window


class Tokenized(NamedTuple):
    windows: list[Window]
    truncated: bool


class WindowTokenizer:
    def __init__(self, checkpoint: Checkpoint) -> None:
        def export(path: Path) -> None:
            loading = import_module(f"{__package__}.loading")
            path.write_text(json.dumps(loading.describe_tokenizer(checkpoint)))

        # transformers takes seconds to import, so it is asked once and its answer kept.
        saved = json.loads(built(checkpoint.build_path("tokenizer-1.json"), export).read_bytes())
        self._tokenizer = Tokenizer.from_str(saved["tokenizer"])
        self._prefix = np.array(saved["prefix"], np.int32)
        self._suffix = np.array(saved["suffix"], np.int32)
        self.window_tokens: int = saved["window_tokens"]

    def __call__(self, texts: Sequence[str], max_windows: int = 0) -> list[Tokenized]:
        """Each text's windows, or only its first `max_windows` full ones."""
        encodings = self._tokenizer.encode_batch_fast(list(texts), add_special_tokens=False)
        return [self._windows(np.array(each.ids, np.int32), max_windows) for each in encodings]

    def _windows(self, ids: Window, max_windows: int) -> Tokenized:
        if not len(ids):
            return Tokenized([], truncated=False)
        room = self.window_tokens - len(self._prefix) - len(self._suffix)
        read = ids[: max_windows * room or None]
        # Of equal length: a short last window would be judged on too little.
        parts = np.array_split(read, -(-len(read) // room)) if len(read) > room else [read]
        windows = [np.concatenate((self._prefix, part, self._suffix)) for part in parts]
        return Tokenized(windows, truncated=len(read) < len(ids))
