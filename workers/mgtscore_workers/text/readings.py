"""Spells a word without its lookalikes.

Unicode's table has one entry for I, l and 1, and one for O and 0, so a stroke or a ring can be read
in several ways. The rest of the word and the dictionary decide.
"""

from collections.abc import Set

from mgtscore_workers.text.glyphs import Use
from mgtscore_workers.text.lexicon import LONGEST_WORD, is_common_word, is_listed, most_frequent
from mgtscore_workers.text.words import Word

_STYLES = (Use.MATHEMATICS, Use.FULLWIDTH)
_RINGS = frozenset("O0")
AMBIGUOUS = _RINGS | set("Il1")


def spell(word: Word, disguised: Set[str], *, whole_table: bool = False) -> str:
    """The word with the `disguised` characters restored.

    An attack that draws on the `whole_table` may write a bold 1 for an l. Any other means a bold 1
    as a 1 and a Greek capital as a capital, unless the dictionary objects.
    """
    if word.twins.keys() <= disguised and AMBIGUOUS.isdisjoint(word.plain):
        return word.plain
    twins = {char: found for char, found in word.twins.items() if char in disguised}
    table = {ord(char): found.twin for char, found in twins.items()}
    plain = word.text.translate(table)
    unsure = {char for char, found in twins.items() if found.twin in AMBIGUOUS}
    if not unsure or len(plain) > LONGEST_WORD:
        return plain

    readings = _readings(word.text, table, unsure)
    if not whole_table and all(char.isupper() or twins[char].use in _STYLES for char in unsure):
        if plain.isupper() or len(plain) < 4 or is_listed(plain.lower()):
            return plain
        readings.insert(0, plain)
    english = {reading.lower(): reading for reading in readings if is_common_word(reading)}
    best = most_frequent(english)
    return english[best] if best else readings[0]


def is_english(word: Word) -> bool:
    """Whether it spells an English word, and a common one if it is short enough to by chance."""
    spelled = spell(word, word.twins.keys(), whole_table=True)
    return is_common_word(spelled) or (len(spelled) > 5 and is_listed(spelled.lower()))


def _readings(text: str, table: dict[int, str], unsure: set[str]) -> list[str]:
    """The ways to read the unsure characters, the likeliest first."""

    def reading(stroke: str, ring: str) -> str:
        choice = {ord(char): ring if table[ord(char)] in _RINGS else stroke for char in unsure}
        return text.translate(table | choice)

    rest = text.translate(table | dict.fromkeys(map(ord, unsure)))
    if any(map(str.isdigit, rest)) or (len(text) > 1 and text.isdigit()):
        return [reading("1", "0")]
    capitals, small = reading("I", "O"), reading("l", "O")
    if len(text) == 1:
        return [capitals]
    if small == "ll":  # "we'll", or a Roman two
        return [capitals if all(map(str.isupper, text)) else small]
    initial = capitals[0] + small[1:]
    if rest.isupper():
        return [capitals, initial]
    # Hardly a word begins with an l and a consonant.
    return [small, initial, capitals] if small[1] in "aeiouy" else [initial, small, capitals]
