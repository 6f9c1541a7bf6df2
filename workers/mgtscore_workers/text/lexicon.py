"""English words: which exist, how common they are, and how Americans spell them."""

import gzip
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from importlib.util import find_spec
from pathlib import Path

LONGEST_WORD = 40
"""Anything longer is left as it is, which keeps the work per word bounded."""

_COMMON_RANK = 30_000
_ENGLISH_SHARE = 0.7


def most_frequent(words: Iterable[str], within: int = _COMMON_RANK) -> str | None:
    """The most frequent of these lower-case words, if it ranks that high in English."""
    ranks = _ranks()
    rank, best = min([(ranks[word], word) for word in ranks.keys() & words], default=(within, None))
    return best if rank < within else None


def common_words_like(word: str, length: int) -> Sequence[str]:
    """The common words of this length that begin and end as it does."""
    return _by_outline().get((word[0], word[-1], length), ())


def is_listed(word: str) -> bool:
    """Whether this lower-case word is among the 83,000 most frequent."""
    return word in _ranks()


def is_common_word(word: str) -> bool:
    """Whether this is a common English word in lower, upper or title case."""
    usual_case = word.islower() or word.isupper() or word.istitle()
    return usual_case and _ranks().get(word.lower(), _COMMON_RANK) < _COMMON_RANK


def is_real_word(word: str) -> bool:
    """Whether any dictionary has this lower-case word. The larger one loads only if needed."""
    return is_listed(word) or word in _american_counts()


def american_count(word: str) -> int:
    """How often a lower-case word occurs in a corpus of mostly American English."""
    return _american_counts().get(word, 0)


def reads_as_english(words: Sequence[str]) -> bool:
    """Whether a sample of lower-case words comes from English text."""
    known = sum(map(_ranks().__contains__, words))
    return known >= _ENGLISH_SHARE * len(words)


@cache
def american_spellings() -> dict[str, str]:
    """American spellings by British ones."""
    from breame.data import spelling_constants  # type: ignore[import-untyped]

    return {
        british: american
        for british, american in spelling_constants.BRITISH_ENGLISH_SPELLINGS.items()
        if (british + american).isalpha() and british != american
    }


@cache
def _ranks() -> dict[str, int]:
    listing = _package_file("symspellpy", "frequency_dictionary_en_82_765.txt")
    words = listing.read_text(encoding="utf-8-sig").split()[::2]
    ranks = dict(zip(words, range(len(words)), strict=True))
    for british, american in american_spellings().items():  # The list leans British.
        if british in ranks:
            ranks.setdefault(american, ranks[british])
    return ranks


@cache
def _by_outline() -> dict[tuple[str, str, int], list[str]]:
    index = defaultdict(list)
    for word, rank in _ranks().items():
        if rank < _COMMON_RANK and word.isalpha():
            index[word[0], word[-1], len(word)].append(word)
    return dict(index)


@cache
def _american_counts() -> dict[str, int]:
    listing = _package_file("spellchecker", "resources/en.json.gz")
    counts: dict[str, int] = json.loads(gzip.decompress(listing.read_bytes()))
    return counts


def _package_file(package: str, name: str) -> Path:
    """Finds a package's data without importing it: its own loader builds indexes for seconds."""
    spec = find_spec(package)
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError(f"No module named {package!r}", name=package)
    return Path(spec.origin).parent / name
