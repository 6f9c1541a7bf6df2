"""Reads one word: which of its characters are lookalikes, and what it spells without them."""

import operator
from collections.abc import Container
from functools import cache
from typing import NamedTuple

import regex

from mgtscore_workers.text.glyphs import SHARED_SCRIPTS, Glyph, glyph, letterlike_symbols
from mgtscore_workers.text.lexicon import LONGEST_WORD, is_common_word, is_listed, rank

_EAST_ASIAN = r"[[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\u30fc]--\u3007]"


class Word(NamedTuple):
    text: str
    twins: dict[str, Glyph]
    """The characters that pass for ASCII letters or digits."""
    latin: bool
    """Whether it has a Latin letter that is no lookalike."""
    foreign: frozenset[str]
    """The scripts of which it has a letter that passes for nothing."""

    @property
    def scripts(self) -> set[str]:
        """The scripts that its lookalikes come from."""
        return {twin.script for twin in self.twins.values()} - SHARED_SCRIPTS

    def is_english(self) -> bool:
        """Whether it spells a common English word once all its lookalikes are restored."""
        return is_common_word(spell(self, self.twins))


class Document:
    """A text cut into words, of which those with more than ASCII have been read."""

    def __init__(self, text: str) -> None:
        parts = _word_pattern().split(text)
        self.words: list[str] = parts[1::2]
        self.gaps: list[str] = parts[::2]
        """What comes before each word, and after the last."""
        self.unusual = {word: _read(word) for word in set(self.words) if not word.isascii()}

    def is_latin(self, word: str) -> bool:
        """Whether the word has a Latin letter that is no lookalike, and no foreign one."""
        read = self.unusual.get(word)
        return read.latin and not read.foreign if read else not word.isdigit()

    def with_words(self, words: list[str]) -> str:
        """The text with other words between the same gaps."""
        return "".join(map(operator.add, self.gaps, words)) + self.gaps[-1]


def _read(text: str) -> Word:
    twins, latin, foreign = {}, False, set()
    for char in set(text):
        found = glyph(char)
        if found.twin.isalnum():
            twins[char] = found
        elif found.foreign:
            foreign.add(found.script)
        elif found.script == "LATIN":
            latin = True
    return Word(text, twins, latin, frozenset(foreign))


def spell(word: Word, disguised: Container[str], *, trust_case: bool = True) -> str:
    """The word with the `disguised` characters restored.

    Unicode's table has one entry for I, l and 1, and one for O and 0, so the rest of the word
    decides. With `trust_case`, a capital stays a capital unless the dictionary objects.
    """
    table = {ord(char): found.twin for char, found in word.twins.items() if char in disguised}
    plain = word.text.translate(table)
    unsure = {code for code, twin in table.items() if twin in "IlO"}
    if not unsure or len(plain) > LONGEST_WORD:
        return plain
    rest = word.text.translate(table | dict.fromkeys(unsure))
    if trust_case and all(chr(code).isupper() for code in unsure):
        if rest.isupper() or not rest.isalpha() or is_listed(plain.lower()):
            return plain
        readings = _readings(word.text, table, unsure, rest)
        return next((r for r in readings if len(r) > 3 and is_common_word(r)), plain)
    readings = _readings(word.text, table, unsure, rest)
    english = [reading for reading in readings if is_common_word(reading)]
    return min(english, key=lambda r: rank(r.lower()), default=readings[0])


def _readings(text: str, table: dict[int, str], unsure: set[int], rest: str) -> list[str]:
    """The ways to read the unsure characters, the likeliest first."""

    def reading(stroke: str, ring: str = "O") -> str:
        return text.translate(table | {c: ring if table[c] == "O" else stroke for c in unsure})

    if rest.isdigit():
        return [reading("1", "0")]
    capitals, small = reading("I"), reading("l")
    if not rest or (rest.isupper() and len(text) > 2):
        return [capitals, small] if text[1:] else [capitals]
    initial = capitals[0] + small[1:]
    return [small, initial, capitals]


@cache
def _word_pattern() -> regex.Pattern[str]:
    # East Asian text has no spaces, so a Latin word ends where it begins.
    letter = rf"[[\p{{L}}\p{{M}}\p{{N}}{letterlike_symbols()}]--{_EAST_ASIAN}]"
    return regex.compile(f"({letter}+|{_EAST_ASIAN}+)", regex.V1)
