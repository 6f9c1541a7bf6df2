"""The form that a repaired text shares with its variants under word-level attacks."""

import re

from mgtscore_workers.text.memo import TokenRewriter
from mgtscore_workers.text.spelling import americanize

_ARTICLES = frozenset({"a", "an", "the"})
_DIGIT = re.compile(r"\d")
_WORD = re.compile(r"(?<![^\W\d_])[a-z]{3,40}(?![^\W\d_])")


def canonical_form(repaired: str) -> str:
    """Lower case on one line, in American spelling, with zeros for digits and no articles."""
    folded = repaired.casefold()
    # A text of nothing but articles would vanish.
    return _tokens.rewrite(folded) or " ".join(folded.split())


def _canonical_token(token: str) -> str:
    if token in _ARTICLES:
        return ""
    return _WORD.sub(lambda word: americanize(word[0]), _DIGIT.sub("0", token))


_tokens = TokenRewriter(_canonical_token)
