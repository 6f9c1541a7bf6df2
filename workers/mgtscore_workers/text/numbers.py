"""Writes numbers as English words."""

import re

_NUMBER = re.compile(
    r"(?P<whole>[0-9]{1,3}(?:,[0-9]{3}){1,4}(?![0-9])|[0-9]+)"
    r"(?:\.(?P<fraction>[0-9]+)|(?P<ordinal>st|nd|rd|th)\b)?"
)
_SMALL = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten"),
    *("eleven", "twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen"),
    "nineteen",
)
_TENS = ("twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety")
_SCALES = {"trillion": 10**12, "billion": 10**9, "million": 10**6, "thousand": 1000, "hundred": 100}
_MAX_DIGITS = 15
_IRREGULAR_ORDINALS = {
    "one": "first",
    "two": "second",
    "three": "third",
    "five": "fifth",
    "eight": "eighth",
    "nine": "ninth",
    "twelve": "twelfth",
}


def numbers_to_words(text: str) -> str:
    """Replaces each number with its words, and a space on either side."""
    return _NUMBER.sub(_spoken, text)


def _spoken(number: re.Match[str]) -> str:
    digits = number["whole"].replace(",", "")
    is_code = len(digits) > _MAX_DIGITS or digits.startswith("0")
    words = _digit_by_digit(digits) if is_code else _cardinal(int(digits))
    if number["fraction"]:
        words += ["point", *_digit_by_digit(number["fraction"])]
    elif number["ordinal"]:
        words[-1] = _IRREGULAR_ORDINALS.get(words[-1]) or re.sub("y$", "ie", words[-1]) + "th"
    return f" {' '.join(words)} "


def _digit_by_digit(digits: str) -> list[str]:
    return [_SMALL[int(digit)] for digit in digits]


def _cardinal(number: int) -> list[str]:
    """The words of a positive number, and none for zero."""
    for name, scale in _SCALES.items():
        if number >= scale:
            return [*_cardinal(number // scale), name, *_cardinal(number % scale)]
    if number >= len(_SMALL):
        return [_TENS[number // 10 - 2], *_cardinal(number % 10)]
    return [_SMALL[number]] if number else []
