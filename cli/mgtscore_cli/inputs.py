"""Opens the files that a command was given."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from mgtscore.corpus import Corpus, ReadOptions
from mgtscore_cli.options import picked

log = logging.getLogger(__name__)


def open_corpus(files: Sequence[str], options: Mapping[str, Any]) -> Corpus:
    corpus = Corpus(files, picked(ReadOptions, options))
    if skipped := corpus.skipped:
        log.warning(
            "Skipping %d files that aren't corpus files, such as %s.", len(skipped), skipped[0]
        )
    return corpus
