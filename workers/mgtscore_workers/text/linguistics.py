"""The BERT paper's linguistic features: line length, vocabulary, word density and tags."""

import math
import re
from collections import Counter

from mgtscore_workers.text.tagger import Tagger

TAGS = (
    *("NOUN", "PUNCT", "VERB", "ADP", "DET", "PRON", "ADJ", "AUX"),
    *("ADV", "CCONJ", "PROPN", "PART", "SCONJ", "NUM", "X", "INTJ"),
)
FEATURE_COUNT = 3 + len(TAGS)

_WORD = re.compile(r"\w+(?:['\u2019-]\w+)*")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def lines_of(text: str) -> list[str]:
    return list(filter(None, map(str.strip, text.splitlines())))


def tag_shares(tags: Counter[str]) -> list[float]:
    """Of each of TAGS, in percent of all tokens."""
    return [100 * tags[tag] / max(1, tags.total()) for tag in TAGS]


def linguistic_features(text: str, tagger: Tagger) -> list[float]:
    """The two that grow with a text are logarithms, or a few long texts would set their scale."""
    lines, vocabulary = lines_of(text), len(set(words_of(text)))
    characters = sum(map(len, lines))
    return [
        math.log1p(characters / max(1, len(lines))),
        math.log1p(vocabulary),
        100 * vocabulary / max(1, characters),
        *tag_shares(tagger.count(text)),
    ]
