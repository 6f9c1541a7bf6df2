"""Which English words can take each other's place without breaking a sentence."""

import re
from functools import lru_cache
from typing import NamedTuple

import lemminflect  # type: ignore[import-untyped]

from mgtscore_workers.text.lexicon import most_frequent

# The most frequent words hold a sentence together, and have no synonyms.
_FUNCTION_WORD_RANK = 100
# Nor have these, which the dictionary takes for adverbs or adjectives.
_LINKING_WORD = re.compile(
    "above|across|after|again|against|along|although|around|before|behind|below|between|down|"
    "during|either|even|however|least|less|most|neither|never|off|once|since|still|though|through|"
    "thus|too|under|unless|until|very|while|within|without|yet"
)
# One number is as close to another as any synonym.
_NUMBER_WORD = re.compile(
    "(?:two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|(?:thir|fif|eigh|twen|for)(?=t))"
    "(?:teen|ty|th|s)?|(?:hundred|thousand|[a-z]+illion)s?"
)
_VOWELS = "aeiou"


class _Entry(NamedTuple):
    lemmas: frozenset[str]
    tags: frozenset[str]
    """Penn Treebank's, such as NNS for a plural noun."""


def is_content_word(word: str) -> bool:
    if _LINKING_WORD.fullmatch(word) or _NUMBER_WORD.fullmatch(word):
        return False
    return not most_frequent([word], _FUNCTION_WORD_RANK) and bool(_look_up(word).tags)


def can_replace(word: str, other: str, after_a_or_an: bool) -> bool:
    """Whether `other` is another word in the same inflection. Both are in lower case."""
    old, new = _look_up(word), _look_up(other)
    return (
        is_content_word(other)
        and bool(old.tags & new.tags)
        and old.lemmas.isdisjoint(new.lemmas)
        # As in "able" and "unable", or "teach" and "teacher".
        and word not in other
        and other not in word
        and not (after_a_or_an and (word[0] in _VOWELS) != (other[0] in _VOWELS))
    )


@lru_cache(maxsize=2**16)
def _look_up(word: str) -> _Entry:
    by_class = lemminflect.getAllLemmas(word)
    readings = [(lemma, kind) for kind, lemmas in by_class.items() for lemma in lemmas]
    tags = {
        tag
        for lemma, kind in readings
        for tag, forms in lemminflect.getAllInflections(lemma, kind).items()
        if word == forms[0]  # Later forms include "water" as a plural.
    }
    lemmas = frozenset(lemma for lemma, _ in readings)
    return _Entry(lemmas, frozenset(() if "AUX" in by_class else tags))
