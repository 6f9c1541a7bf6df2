"""Undoes character-level attacks, and keeps account of what was tampering and what was not."""

from typing import NamedTuple

from mgtscore_workers.text import whitespace
from mgtscore_workers.text.homoglyphs import restore_letters
from mgtscore_workers.text.invisibles import drop_encoding_debris, strip_invisibles

# One attack can shelter another: a joiner looks in place after an Arabic letter, until that
# letter turns out to be a disguised "o". The limit keeps the time linear.
_MAX_PASSES = 4


class Repair(NamedTuple):
    text: str
    original: str
    """The raw text with its harmless differences settled: equal to `text` unless tampered with."""
    homoglyphs: int
    edits: int
    """An upper bound on the edit distance between `original` and `text`."""


def repair(raw: str) -> Repair:
    """The text without homoglyphs, invisible characters and padding."""
    raw = drop_encoding_debris(raw)
    unmasked, homoglyphs = _unmask(raw)
    original = whitespace.settle_typography(raw)
    text = original if unmasked == raw else whitespace.settle_typography(unmasked)
    tidy = whitespace.tidy(text)
    if tidy != text and not whitespace.is_padded(text):
        original = tidy if text == original else whitespace.tidy(original)
    if original == tidy:
        return Repair(tidy, tidy, 0, 0)
    substitutions = homoglyphs + whitespace.count_odd_spaces(original)
    return Repair(tidy, original, homoglyphs, len(original) - len(tidy) + substitutions)


def _unmask(text: str) -> tuple[str, int]:
    homoglyphs = 0
    for _ in range(_MAX_PASSES):
        text, restored = restore_letters(strip_invisibles(text))
        if not restored:
            break
        homoglyphs += restored
    return text, homoglyphs
