"""Gives British and American spellings of a word one form, inside longer words too."""

from collections import defaultdict
from functools import cache

from mgtscore_workers.text.lexicon import (
    LONGEST_WORD,
    american_count,
    american_spellings,
    is_real_word,
)

_PREFIX = 3
_TELLING_LENGTH = 5


def standardize(word: str) -> str:
    """The spelling of a lower-case word that is usual in American English."""
    american = _americanize(word)
    british = _british().get(american)
    # The table also offers "gage" for "gauge" and "busses" for "buses", which few people write.
    return british if british and american_count(british) > american_count(american) else american


def _americanize(word: str) -> str:
    """Also undoes a blind search-and-replace, which writes "labouratory" and "entyre".

    A word that is in a dictionary only ever becomes another that is, so "programmer" stays.
    """
    american = american_spellings()
    if word in american or len(word) > LONGEST_WORD:
        return american.get(word, word)
    guesses = []
    for head, british, tail in _british_parts(word):
        candidate = head + american[british] + tail
        if is_real_word(candidate):
            return american.get(candidate, candidate)
        # "disc" and "axe" are inside many words by chance, and "fulfil" is inside "fulfill".
        # "programme" is inside "preprogrammed", since it only adds to the American word.
        is_distinct = len(british) >= _TELLING_LENGTH and american[british] not in british
        telling = is_distinct or tail in ("", "s")
        if telling and british not in american[british]:
            guesses.append(candidate)
    return _americanize(guesses[0]) if guesses and not is_real_word(word) else word


def _british_parts(word: str) -> list[tuple[str, str, str]]:
    """Each British spelling within the word, with what comes before and after it."""
    by_prefix = _by_prefix()
    return [
        (word[:start], british, word[start + len(british) :])
        for start in range(len(word) - _PREFIX + 1)
        if word.startswith(spellings := by_prefix.get(word[start : start + _PREFIX], ()), start)
        for british in spellings
        if word.startswith(british, start)
    ]


@cache
def _british() -> dict[str, str]:
    return {american: british for british, american in american_spellings().items()}


@cache
def _by_prefix() -> dict[str, tuple[str, ...]]:
    """British spellings by their first letters, the longest first."""
    index = defaultdict(list)
    for british in sorted(american_spellings(), key=len, reverse=True):
        index[british[:_PREFIX]].append(british)
    return {prefix: tuple(spellings) for prefix, spellings in index.items()}
