"""Corrects the slips that people commonly make, in words that no dictionary has.

A general spelling corrector would also turn names and jargon into other words. This one tries only
the kinds of error that spelling by ear or fast typing produces, trusts the first letter, and asks
more of a correction the shorter the word is, since short words lie close together.
"""

from collections.abc import Iterator
from itertools import chain

from rapidfuzz import process
from rapidfuzz.distance import Indel

from mgtscore_workers.text.lexicon import common_words_like, is_listed, is_real_word, most_frequent

_LONGEST = 20
# By a word's length, how high its correction must rank after a telling slip and after any other.
_RANK_LIMITS = {
    4: (150, 0),
    5: (5_000, 0),
    6: (8_000, 2_000),
    7: (12_000, 6_000),
    8: (25_000, 15_000),
    **dict.fromkeys(range(9, _LONGEST + 1), (25_000, 25_000)),
}

_VOWELS = "aeiouy"
_SOUND_ALIKES = {
    letter: group.replace(letter, "") for group in (_VOWELS, "csz", "dt") for letter in group
}
_ENDINGS = {
    "ance": "ence",
    "ence": "ance",
    "ense": "ence",
    "ant": "ent",
    "ent": "ant",
    "able": "ible",
    "ible": "able",
    "ically": "icly",
    "cal": "cle",
    "eing": "ing",
    "eed": "ede",
    "ede": "eed",
    "os": "oes",
}


def correct(word: str) -> str:
    """The word that a lower-case misspelling stands for, and any other word as it is."""
    if len(word) not in _RANK_LIMITS or is_listed(word):
        return word
    telling_limit, limit = _RANK_LIMITS[len(word)]
    doublings = list(_doublings(word))
    for candidates, rank_limit in (
        (_i_and_e(word), 2 * telling_limit),
        (chain(doublings, _swaps(word), _endings(word)), telling_limit),
        (_single_letter_slips(word), limit),
        (chain.from_iterable(map(_doublings, doublings)), limit),  # "tommorow"
    ):
        if rank_limit and (best := most_frequent(candidates, rank_limit)):
            return word if _is_plausible(word) else best
    return word


def _is_plausible(word: str) -> bool:
    """A rare word, or a plural that the dictionaries lack."""
    return is_real_word(word) or (
        word[-1] == "s" and word[-2] not in "osy" and is_listed(word[:-1])
    )


def _i_and_e(word: str) -> tuple[str, str]:
    """As in "wierd", which is likelier "weird" than "wired"."""
    return word.replace("ie", "ei"), word.replace("ei", "ie")


def _doublings(word: str) -> Iterator[str]:
    """As in "begining" and "untill"."""
    for i in range(1, len(word)):
        if word[i] == word[i - 1]:
            yield word[:i] + word[i + 1 :]
        elif word[i] not in _VOWELS:
            yield word[: i + 1] + word[i:]


def _swaps(word: str) -> Iterator[str]:
    """As in "becuase"."""
    for i in range(1, len(word) - 1):
        yield word[:i] + word[i + 1] + word[i] + word[i + 2 :]


def _endings(word: str) -> Iterator[str]:
    """As in "existance"."""
    for wrong, right in _ENDINGS.items():
        if word.endswith(wrong):
            yield word.removesuffix(wrong) + right


def _single_letter_slips(word: str) -> Iterator[str]:
    """As in "seperate", "goverment" and "arguement". The last letter tells real words apart."""
    yield from _sound_alikes(word)
    yield from _completions(word)
    for i in range(1, len(word)):
        head, tail = word[:i], word[i:]
        # A consonant too many is more often another word: "influencers", "Newtown".
        spare_consonant = len(tail) > 2 and len(word) > 8
        if spare_consonant or (len(tail) > 1 and tail[0] in _VOWELS):
            yield head + tail[1:]


def _completions(word: str) -> list[str]:
    """With one more letter inside. Searching the few likely words beats trying every letter."""
    likely = common_words_like(word, len(word) + 1)
    found = process.extract(word, likely, scorer=Indel.distance, score_cutoff=1, limit=None)
    return [longer for longer, _, _ in found]


def _sound_alikes(word: str) -> Iterator[str]:
    for i in range(1, len(word) - 1):
        for letter in _SOUND_ALIKES.get(word[i], ""):
            yield word[:i] + letter + word[i + 1 :]
