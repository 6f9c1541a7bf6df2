"""Restores Latin letters that were swapped for lookalikes, and leaves real foreign text alone.

A lookalike proves nothing by itself: Russian is full of them, and so is physics. So the text is
first searched for words that only an attack explains, and is left as it is if there are none.
"""

import operator
import re
import unicodedata
from collections import Counter
from collections.abc import Collection, Iterable
from itertools import groupby

from mgtscore_workers.text.glyphs import SHARED_SCRIPTS, Use, glyph
from mgtscore_workers.text.words import Word, read, spell, split_words

_NOT_ASCII = re.compile("[^\0-\x7f]")
_QUOTE_OR_BRACKET = re.compile(r'["()\[\]«»“”„]')
_EAST_ASIAN = frozenset({"HAN", "HIRAGANA", "KATAKANA", "HANGUL"})

# Lookalikes from this many scripts were drawn from the whole table: none is taken at face value.
_WHOLE_TABLE_SCRIPTS = 4


def restore_letters(text: str) -> tuple[str, int]:
    """The text with its homoglyphs undone, one character for one, and their number."""
    if text.isascii():
        return text, 0
    glyphs = {char: glyph(char) for char in set(_NOT_ASCII.findall(text))}
    if not any(found.twin.isalnum() for found in glyphs.values()):
        return text, 0

    parts = split_words(text)
    words = {part: read(part) for part in set(parts[1::2]) if not part.isascii()}
    native = _native_scripts(words.values())
    exposed = _exposed_positions(parts, words, native)
    suspects = [words[part] for part in {parts[i] for i in exposed}]

    sources = _attacking_scripts(suspects, native, _has_latin(parts, words))
    whole_table = len(sources) >= _WHOLE_TABLE_SCRIPTS
    abused: set[Use | None] = {*Use} if whole_table else {*_abused_uses(suspects, native)}
    if not sources and not abused:
        return text, 0
    abused.add(None)

    disguised = {char for char, found in glyphs.items() if found.use in abused}
    spelled = {word.text: spell(word, disguised, trust_case=not whole_table) for word in suspects}
    for i in exposed:
        parts[i] = spelled[parts[i]]
    restored = "".join(parts)
    if whole_table or Use.FULLWIDTH in abused:
        restored = restored.translate(_punctuation(disguised, native))
    return restored, sum(map(operator.ne, text, restored))


def _native_scripts(words: Iterable[Word]) -> set[str]:
    """The scripts that the text has real words in, as opposed to a symbol or two."""
    native = set()
    for word in words:
        for script in word.foreign - native:
            letters = sum(glyph(char).script == script for char in word.text)
            if script != "GREEK" or (letters > 2 and not word.latin):
                native.add(script)
    return native


def _has_latin(parts: list[str], words: dict[str, Word]) -> bool:
    return any(words[part].latin if part in words else not part.isdigit() for part in parts[1::2])


def _exposed_positions(parts: list[str], words: dict[str, Word], native: set[str]) -> list[int]:
    """Where the words with lookalikes are, but for those in a passage of a native script."""
    positions = range(1, len(parts), 2)
    sheltered = _foreign_passages(parts, words, native) if native else set()
    return [
        i for i in positions if parts[i] in words and words[parts[i]].twins and i not in sheltered
    ]


def _foreign_passages(parts: list[str], words: dict[str, Word], native: set[str]) -> set[int]:
    """The positions of real foreign words, and of the lookalike words that belong with them."""
    passages: list[list[int]] = [[]]
    for i in range(1, len(parts), 2):
        word = words.get(parts[i])
        latin = word.latin and not word.foreign if word else not parts[i].isdigit()
        if latin or _QUOTE_OR_BRACKET.search(parts[i - 1]):
            passages.append([])
        if word and not latin:
            passages[-1].append(i)

    # In a text that is mostly in their script, lookalike words need no neighbour to vouch for them.
    counts = Counter(parts[1::2])
    foreign = sum(
        n * len(part) for part, n in counts.items() if part in words and words[part].foreign
    )
    mostly_foreign = 2 * foreign >= sum(map(len, parts[1::2]))

    sheltered = set()
    for passage in passages:
        scripts = native if mostly_foreign else native & _foreign(words[parts[i]] for i in passage)
        if scripts:
            sheltered |= {i for i in passage if _belongs(words[parts[i]], scripts)}
    # A Latin letter in a Russian word, or a Hebrew prefix on a brand, between foreign words.
    return sheltered | {
        i
        for i in range(1, len(parts), 2)
        if mostly_foreign
        and parts[i] in words
        and (i - 2 in sheltered or i + 2 in sheltered)
        and words[parts[i]].scripts <= native
    }


def _foreign(words: Iterable[Word]) -> set[str]:
    return {script for word in words for script in word.foreign}


def _belongs(word: Word, scripts: set[str]) -> bool:
    return bool(word.foreign & scripts) or word.scripts <= scripts


def _attacking_scripts(suspects: list[Word], native: set[str], has_latin: bool) -> set[str]:
    """The scripts whose lookalikes stand where nothing but an attack would put them."""
    sources: set[str] = set()
    whole_words = []
    for word in suspects:
        scripts = {found.script for found in word.twins.values() if found.use is None}
        if word.foreign or not scripts:
            continue
        if word.latin or len({found.script for found in word.twins.values()}) > 1:
            sources |= scripts
        elif not scripts & native and (len(word.text) > 1 or scripts != {"GREEK"}):
            whole_words.append(word)
    if sources:
        return sources

    english = [word for word in whole_words if word.is_english()]
    enough = has_latin or sum(len(word.text) for word in english) > 4
    if enough and 2 * len(english) >= len(whole_words):
        return {script for word in english for script in word.scripts}
    return set()


def _abused_uses(suspects: list[Word], native: set[str]) -> list[Use]:
    """The honest kinds of lookalike that here mostly spell English words."""
    abused = []
    for use in Use:
        if use is Use.FULLWIDTH and native & _EAST_ASIAN:
            continue
        words = [
            word
            for word in suspects
            if len(word.text) > 2 and any(found.use is use for found in word.twins.values())
        ]
        if 2 * sum(_is_prose(word, use) for word in words) > len(words):
            abused.append(use)
    return abused


def _is_prose(word: Word, use: Use) -> bool:
    if use is Use.FULLWIDTH or word.is_english():
        return True
    # Formulas have no long runs of letters, whatever the language.
    plain = spell(word, word.twins)
    styled = all(char.isalpha() for char in word.twins)
    return use is Use.MATHEMATICS and styled and len(plain) > 4 and plain.isalpha()


def _punctuation(chars: Collection[str], native: set[str]) -> dict[int, str]:
    """Lookalikes of punctuation, but for the quotes and dashes that any text may have."""
    table = {}
    for char in chars:
        script, twin, use, _ = glyph(char)
        typographic = char in "‘’“”‐‑–′″−" or script in native
        if use is Use.FULLWIDTH and native & _EAST_ASIAN:
            continue
        if twin and not twin.isalnum() and not typographic:
            table[ord(char)] = twin
    return table
