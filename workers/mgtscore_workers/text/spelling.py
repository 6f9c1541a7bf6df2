"""Gives a British spelling its American form, inside longer words too."""

from collections import defaultdict
from functools import cache

from mgtscore_workers.text.lexicon import ranks

_SHORTEST = 3


def americanize(word: str) -> str:
    """The American spelling of a lower-case word, which a blind search-and-replace may have hit.

    Such an attack turns "laboratory" into "labouratory" and "entire" into "entyre". A word that
    is in the dictionary only ever becomes another that is, so "programmer" stays.
    """
    whole = _american().get(word)
    if whole:
        return whole
    known = ranks()
    candidates = _replacements(word)
    for candidate in candidates:
        if candidate in known:
            return _american().get(candidate, candidate)
    return americanize(candidates[0]) if candidates and word not in known else word


def _replacements(word: str) -> list[str]:
    """The word with one British part replaced, for each such part from the left."""
    return [
        word[:start] + _american()[british] + word[start + len(british) :]
        for start in range(len(word) - _SHORTEST + 1)
        for british in _by_prefix().get(word[start : start + _SHORTEST], ())
        if word.startswith(british, start)
    ]


@cache
def _american() -> dict[str, str]:
    from breame.data.spelling_constants import BRITISH_ENGLISH_SPELLINGS

    return {
        british: american
        for british, american in BRITISH_ENGLISH_SPELLINGS.items()
        if (british + american).isalpha() and british != american
    }


@cache
def _by_prefix() -> dict[str, list[str]]:
    """British spellings by their first letters, the longest first."""
    index = defaultdict(list)
    for british in sorted(_american(), key=len, reverse=True):
        # "fulfil" is part of "fulfill": replacing it inside a word would never end.
        if british not in _american()[british]:
            index[british[:_SHORTEST]].append(british)
    return dict(index)
