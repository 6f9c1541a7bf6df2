"""Evens out spacing, and tells padding from the spacing that people type."""

import re

_NO_BREAK = "\u00a0\u202f"
_NO_BREAKS_PER_SPACE = 2  # Czech and French bind many short words and marks to their neighbours.

# The ideographic space belongs to CJK text, and the blank pattern to Braille.
_WIDE = "\u2e80-\u9fff\uac00-\ud7af\uf900-\ufaff\uff01-\uff0f\uff1a-\uff1f\uff61-\uff9f"
_ODD_SPACE = re.compile("[\u00a0\u1680\u2000-\u200a\u202f\u205f\u2800\u3000]")
_OWNERS = {
    "\u3000": re.compile(f"(?!\u3000)[{_WIDE}]"),
    "\u2800": re.compile("[\u2801-\u28ff]"),
}

_RUN = re.compile("  +")
# Only gaps inside a sentence count: people indent, and type two spaces after a full stop.
_PADDED_GAP = re.compile(r"(?<=[\w,])(?: [ \t]+|[ \t]*\0[ \t\0]*)(?=\w)")
_PADDED_SHARE = 0.05
_PADDED_COUNT = 2
# Typesetters put one between a number and its unit, and between groups of digits.
_AFTER_NUMBER = re.compile(r"(?<=\d)[\u2007\u2009\u200a]")


def settle_typography(text: str) -> str:
    """Makes line breaks and the occasional no-break space plain. Neither is tampering."""
    if "\r" in text:
        text = text.replace("\r\n", "\n")
    for line_break in "\r\v\f\x85\u2028\u2029":
        text = text.replace(line_break, "\n")
    for space in _NO_BREAK:
        if space in text and text.count(space) <= max(3, _NO_BREAKS_PER_SPACE * text.count(" ")):
            text = text.replace(space, " ")
    return text


def tidy(text: str) -> str:
    """One plain space between words and none at either end of a line. Line breaks stay."""
    text = _replace_odd_spaces(text, " ").replace("\t", " ")
    if "  " in text:
        text = _RUN.sub(" ", text)
    if "\n" in text:
        text = text.replace(" \n", "\n").replace("\n ", "\n")
    return text.strip(" \n")


def is_padded(text: str) -> bool:
    """Whether too many gaps are widened, or filled with odd spaces, to be slips of the thumb."""
    marked = text if text.isascii() else _replace_odd_spaces(_AFTER_NUMBER.sub(" ", text), "\0")
    if not any(gap in marked for gap in ("  ", " \t", "\0")):
        return False
    padded = len(_PADDED_GAP.findall(marked))
    return padded >= _PADDED_COUNT and padded >= _PADDED_SHARE * len(text.split())


def count_odd_spaces(text: str) -> int:
    """How many characters `tidy` may turn into a plain space."""
    return text.count("\t") + sum(map(text.count, _odd_spaces(text)))


def _odd_spaces(text: str) -> list[str]:
    found = set() if text.isascii() else set(_ODD_SPACE.findall(text))
    return [space for space in found if not (space in _OWNERS and _OWNERS[space].search(text))]


def _replace_odd_spaces(text: str, replacement: str) -> str:
    for space in _odd_spaces(text):
        text = text.replace(space, replacement)
    return text
