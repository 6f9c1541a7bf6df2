"""Finds the real foreign text in a document, whose lookalike letters are no disguise."""

import re
from collections.abc import Iterator

from mgtscore_workers.text.glyphs import glyph
from mgtscore_workers.text.words import Document, Word

_QUOTE_OR_BRACKET = re.compile(r'["()\[\]«»“”„]')


def native_scripts(document: Document) -> set[str]:
    """The scripts other than Latin that the document has real words in."""
    native: set[str] = set()
    for word in document.unusual.values():
        if word.foreign and not word.latin:
            native |= {script for script in word.foreign - native if not _is_symbol(word, script)}
    return native


def foreign_positions(document: Document, native: set[str]) -> set[int]:
    """Which words are foreign: those that must be, and the lookalike words that go with them."""
    if not native:
        return set()
    words, unusual = document.words, document.unusual
    foreign_letters = sum(len(word) for word in words if word in unusual and unusual[word].foreign)
    # In a text that is mostly in their script, words need no neighbour to vouch for them.
    mostly_foreign = 2 * foreign_letters >= sum(map(len, words))

    positions = set()
    for passage in _passages(document):
        present = {script for word in passage.values() for script in word.foreign}
        if scripts := native if mostly_foreign else native & present:
            positions |= {
                i
                for i, word in passage.items()
                if word.foreign & scripts or word.scripts <= scripts
            }
    return positions | _hybrids(document, positions, native) if mostly_foreign else positions


def _hybrids(document: Document, foreign: set[int], native: set[str]) -> set[int]:
    """Words beside foreign ones that mix their script with Latin, by a slip of the keyboard."""
    return {
        i
        for i, text in enumerate(document.words)
        if (i - 1 in foreign or i + 1 in foreign)
        and (word := document.unusual.get(text))
        and word.scripts <= native
    }


def _is_symbol(word: Word, script: str) -> bool:
    """One or two Greek letters are a quantity in a formula."""
    return script == "GREEK" and sum(glyph(char).script == script for char in word.text) < 3


def _passages(document: Document) -> Iterator[dict[int, Word]]:
    """Runs of words by position, ended by a Latin word, a quotation mark or a bracket."""
    passage: dict[int, Word] = {}
    for i, word in enumerate(document.words):
        latin = document.is_latin(word)
        if passage and (latin or _QUOTE_OR_BRACKET.search(document.gaps[i])):
            yield passage
            passage = {}
        if not latin and word in document.unusual:
            passage[i] = document.unusual[word]
    yield passage
