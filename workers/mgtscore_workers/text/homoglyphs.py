"""Restores Latin letters that were swapped for lookalikes, and leaves real foreign text alone.

A lookalike proves nothing by itself: Russian is full of them, and so is physics. So real foreign
passages are set aside first, and the rest is restored only if it holds evidence of an attack.
"""

from collections.abc import Iterable

from mgtscore_workers.memo import Memo
from mgtscore_workers.text.evidence import abused_uses, attacking_scripts
from mgtscore_workers.text.glyphs import (
    EAST_ASIAN_SCRIPTS,
    Use,
    beyond_ascii,
    glyph,
    unusual_characters,
)
from mgtscore_workers.text.passages import foreign_positions, native_scripts
from mgtscore_workers.text.readings import AMBIGUOUS, spell
from mgtscore_workers.text.words import Document

# Lookalikes from this many sources were drawn from the whole table: none is taken at face value.
_WHOLE_TABLE_SOURCES = 3
_TYPOGRAPHY = "\u2018\u2019\u201c\u201d\u2010\u2011\u2013\u2032\u2033\u2212"


def restore_letters(text: str) -> tuple[str, int]:
    """The text with its homoglyphs undone, one character for one, and their number."""
    chars = set() if text.isascii() else unusual_characters(text)
    twins = {char: glyph(char).twin for char in chars if glyph(char).twin.isalnum()}
    if not twins:
        return text, 0
    restored = (
        _restore_all(text, twins) if _is_blatant(text, chars, twins) else _restore_some(text, chars)
    )
    return restored, beyond_ascii(text) - beyond_ascii(restored)


def _is_blatant(text: str, chars: set[str], twins: Iterable[str]) -> bool:
    """Whether a word mixes scripts, and nothing in the text is foreign or has an honest use."""
    lookalikes = list(map(glyph, twins))
    if any(glyph(char).foreign for char in chars) or any(each.use for each in lookalikes):
        return False
    tokens = (Document(token) for token in text.split(" ") if not token.isascii())
    return len({each.script for each in lookalikes}) < _WHOLE_TABLE_SOURCES and any(
        word.latin and word.twins for token in tokens for word in token.unusual.values()
    )


def _restore_all(text: str, twins: dict[str, str]) -> str:
    """What `_restore_some` makes of a blatant attack, without reading every word."""
    if unsure := {char for char, twin in twins.items() if twin in AMBIGUOUS}:
        text = " ".join(
            [each if unsure.isdisjoint(each) else _spelled[each] for each in text.split(" ")]
        )
    for char, twin in twins.items():
        text = text.replace(char, twin)
    return text


def _spell_token(token: str) -> str:
    document = Document(token)
    spelled = {text: spell(word, word.twins.keys()) for text, word in document.unusual.items()}
    return document.with_words([spelled.get(word, word) for word in document.words])


_spelled = Memo(_spell_token)


def _restore_some(text: str, chars: set[str]) -> str:
    document = Document(text)
    native = native_scripts(document)
    foreign = foreign_positions(document, native)
    exposed = {word for i, word in enumerate(document.words) if i not in foreign}
    suspects = [word for word in document.unusual.values() if word.twins and word.text in exposed]

    scripts = attacking_scripts(document, suspects, native)
    has_honest_uses = any(glyph(char).use for char in chars)
    abused = abused_uses(document, suspects, native) if has_honest_uses else set()
    if not scripts and not abused:
        return text
    whole_table = len(scripts) + len(abused - {Use.SCIENCE}) >= _WHOLE_TABLE_SOURCES
    if whole_table:
        abused = set(Use)

    disguised = {char for char in chars if glyph(char).use in (None, *abused)}
    spelled = {word.text: spell(word, disguised, whole_table=whole_table) for word in suspects}
    restored = document.with_words(
        [word if i in foreign else spelled.get(word, word) for i, word in enumerate(document.words)]
    )
    if whole_table or Use.FULLWIDTH in abused:
        restored = restored.translate(_punctuation(disguised, native))
    return restored


def _punctuation(chars: Iterable[str], native: set[str]) -> dict[int, str]:
    """Lookalikes of punctuation, but for quotes, dashes and what the native scripts write with."""
    table = {}
    for char in chars:
        script, twin, use, _ = glyph(char)
        is_native = script in native or (use is Use.FULLWIDTH and native & EAST_ASIAN_SCRIPTS)
        if twin and not twin.isalnum() and not is_native and char not in _TYPOGRAPHY:
            table[ord(char)] = twin
    return table
