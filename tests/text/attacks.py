"""Attacks like RAID's and PAN's, seeded: the profiles' pinned digests rest on their output."""

import random
import re
import string
from functools import cache

from confusable_homoglyphs.confusables import confusables_data

from mgtscore_workers.attacks import rules

CYRILLIC = rules.CYRILLIC
GREEK = rules.GREEK | {"o": "\u03bf"}


def swap(text, *alphabets):
    """Every letter that has a twin in one of the alphabets becomes one."""
    rng = random.Random(0)
    return "".join(rng.choice([a[c] for a in alphabets if c in a] or [c]) for c in text)


def homoglyph(text):
    return swap(text, CYRILLIC, GREEK)


def styled(text, capital_a, small_a):
    """Moves the letters to a Unicode block that has the alphabet in order."""
    capitals = {c: chr(capital_a + i) for i, c in enumerate(string.ascii_uppercase)}
    small = {c: chr(small_a + i) for i, c in enumerate(string.ascii_lowercase)}
    return swap(text, capitals | small)


@cache
def table_twins(letter):
    prototype = {"I": "l", "m": "rn"}.get(letter, letter)
    listed = (entry["c"].strip("\u200e") for entry in confusables_data[prototype])
    return [char for char in listed if len(char) == 1 and not char.isascii()]


def whole_table(text, rate, seed=0):
    rng = random.Random(seed)
    return "".join(
        rng.choice(table_twins(c)) if c in string.ascii_letters and rng.random() < rate else c
        for c in text
    )


def zero_width(text, invisible="\u200b"):
    return "".join(char + invisible for char in text)


def _sometimes(pattern, change, text, rate):
    rng = random.Random(0)
    return re.sub(pattern, lambda m: change(m[0]) if rng.random() < rate else m[0], text)


def whitespace(text):
    return _sometimes(" |$", lambda gap: gap + " ", text, 0.2)


def insert_paragraphs(text):
    return _sometimes(r"(?<=[.!?]) ", lambda _: " \n\n", text, 0.5)


def upper_lower(text):
    return _sometimes(r"\b\w", str.swapcase, text, 0.2)


def number(text):
    return re.sub(r"\d", lambda digit: str((int(digit[0]) + 3) % 10), text)


def article_deletion(text):
    return _sometimes(" (a|an|the)(?= )", lambda _: "", text, 0.5)


UNDONE_BY_CANONICAL = [
    homoglyph,
    zero_width,
    whitespace,
    insert_paragraphs,
    upper_lower,
    number,
    article_deletion,
]
