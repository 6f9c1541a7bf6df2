"""Opens the files that a command was given."""

import logging
from collections.abc import Mapping, Sequence
from typing import Any

from mgtscore.corpus import Corpus, ReadOptions
from mgtscore.records import ModelInfo
from mgtscore_cli.options import picked

log = logging.getLogger(__name__)


def open_corpus(files: Sequence[str], options: Mapping[str, Any]) -> Corpus:
    corpus = Corpus(files, picked(ReadOptions, options))
    if skipped := corpus.skipped:
        log.warning(
            "Skipping %d files that aren't corpus files, such as %s.", len(skipped), skipped[0]
        )
    return corpus


def keep_groups(corpus: Corpus, model: ModelInfo) -> None:
    """Have the corpus read the column that picks the model's thresholds, if one does."""
    if by := model.threshold_by:
        corpus.keep(by)
        if (first := next(iter(corpus), None)) is not None and by not in first.schema.names:
            log.warning(
                "The thresholds go by the column %r. Rows without it get the highest of them.", by
            )
