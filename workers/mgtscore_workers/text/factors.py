"""The five adversarial factors: how far a text is from its cleaned form."""

import math
from collections import Counter
from typing import NamedTuple

from rapidfuzz.distance import Levenshtein

from mgtscore_workers.text.glyphs import beyond_ascii

EXACT_DISTANCE_LENGTH = 20_000
"""Levenshtein's time is quadratic, so longer texts get an upper bound."""

_PIECE_LENGTH = 4_000
_ALPHA = 0.5


class Factors(NamedTuple):
    """Evidence of tampering. Words are what whitespace separates."""

    cosine_similarity: float
    edit_distance: int
    hybrid_similarity: float
    word_overlap: float
    homoglyph_count: int


UNTAMPERED = Factors(1.0, 0, 1.0, 1.0, 0)


def compare(before: str, after: str, homoglyphs: int = 0, *, edits: int | None = None) -> Factors:
    """The factors between any two texts, in time linear in their length.

    `homoglyphs` is reported as given. `edits` is the number of single-character edits that made
    `after` from `before`, if the caller counted them: it saves time and tightens the upper bound.
    """
    if before == after:
        return UNTAMPERED
    distance = _edit_distance(before, after, edits)
    cosine, overlap = _word_similarities(before.split(), after.split())
    hybrid = _ALPHA * cosine + (1 - _ALPHA) * (1 - distance / max(len(before), len(after)))
    return Factors(cosine, distance, hybrid, overlap, homoglyphs)


def _word_similarities(before: list[str], after: list[str]) -> tuple[float, float]:
    """The cosine of the word counts, and the Jaccard overlap of the word sets."""
    if before == after:
        return 1.0, 1.0
    left, right = Counter(before), Counter(after)
    shared = left.keys() & right.keys()
    if not shared:
        return 0.0, 0.0
    dot = sum(left[word] * right[word] for word in shared)
    cosine = dot / (math.hypot(*left.values()) * math.hypot(*right.values()))
    return min(cosine, 1.0), len(shared) / (len(left) + len(right) - len(shared))


def _edit_distance(before: str, after: str, edits: int | None) -> int:
    shortening = abs(len(before) - len(after))
    if edits == shortening or edits == beyond_ascii(before) - beyond_ascii(after):
        return edits  # One edit changes either number by at most 1, so no script is shorter.
    longest = max(len(before), len(after))
    if longest <= EXACT_DISTANCE_LENGTH:
        return Levenshtein.distance(before, after, score_cutoff=edits)
    if edits is not None:
        return min(edits, longest)
    count = math.ceil(longest / _PIECE_LENGTH)
    pairs = zip(_pieces(before, count), _pieces(after, count), strict=True)
    return min(sum(Levenshtein.distance(left, right) for left, right in pairs), longest)


def _pieces(text: str, count: int) -> list[str]:
    return [text[len(text) * i // count : len(text) * (i + 1) // count] for i in range(count)]
