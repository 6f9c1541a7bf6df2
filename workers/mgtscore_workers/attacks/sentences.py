"""Finds where sentences end."""

import regex

_END = r"""[.!?\u2026]["')\]\u2019\u201d]{0,2}"""
_ABBREVIATION = r"\b(?:\p{Lu}|Mrs?|Ms|Dr|Prof|St|Fig|vs|al|e\.g|i\.e)\."

SENTENCE_GAP = regex.compile(rf"(?=\s)(?<={_END})(?<!{_ABBREVIATION})\s++(?=\S)")
"""The whitespace between two sentences."""
