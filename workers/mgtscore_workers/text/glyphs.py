"""What Unicode says about one character: its script, and the ASCII character it can pass for."""

import unicodedata
from enum import Enum, auto
from functools import cache, lru_cache
from typing import NamedTuple


class Use(Enum):
    """An honest reason for a lookalike to stand among Latin letters."""

    SCIENCE = auto()  # Greek alpha, rho and sigma
    MATHEMATICS = auto()  # italic and double-struck letters
    SIGN = auto()  # the times and kelvin signs, Roman numerals, circled letters
    ORTHOGRAPHY = auto()  # the dotless i, phonetic letters
    FULLWIDTH = auto()  # Latin letters set for East Asian text


class Glyph(NamedTuple):
    script: str
    twin: str
    """The ASCII character that this one passes for, or "" if there is none."""
    use: Use | None
    foreign: bool
    """A letter or digit of another script that passes for nothing, so only real text has it."""


SHARED_SCRIPTS = frozenset({"LATIN", "COMMON", "INHERITED", "Unknown"})
EAST_ASIAN_SCRIPTS = frozenset({"HAN", "HIRAGANA", "KATAKANA", "HANGUL"})

_PLAIN_ASCII = bytes([*range(0x09, 0x0E), *range(0x20, 0x7F)])
_SCIENTIFIC_GREEK = "αγινρσυϱϒ"  # noqa: RUF001
_FIRST_SCHOLARLY_LETTER = "\u1d00"  # From here on, Latin lookalikes are in no living alphabet.
_LONG_S = "\u017f"  # It means an s but passes for an f.
_DIRECTION_MARK = "\u200e"  # The library wraps right-to-left characters in it.


def unusual_characters(text: str) -> set[str]:
    """All but printable ASCII and its whitespace. Dropping those as bytes beats any pattern."""
    rest = text.encode(errors="surrogatepass").translate(None, _PLAIN_ASCII)
    return set(rest.decode(errors="surrogatepass"))


def beyond_ascii(text: str) -> int:
    """How many of its characters are not ASCII."""
    return len(text) - len(text.encode("ascii", "ignore"))


@lru_cache(maxsize=2**15)
def glyph(char: str) -> Glyph:
    """Describes any character. ASCII has no twins: it is what lookalikes are restored to."""
    from confusable_homoglyphs.categories import alias  # type: ignore[import-untyped]

    script: str = alias(char)
    twin = "" if char.isascii() else _styled_twin(char) or _confusable_twin(char)
    foreign = not twin and script not in SHARED_SCRIPTS and char.isalnum()
    return Glyph(script, twin, _use(char, script) if twin else None, foreign)


@cache
def letterlike_symbols() -> str:
    """The characters that pass for a letter or a digit although Unicode calls them neither."""
    circled = map(chr, [*range(0x24B6, 0x24EA), *range(0x1F130, 0x1F14A)])
    listed = (char for char, prototype in _prototypes().items() if prototype.isalnum())
    return "".join(char for char in (*listed, *circled) if not char.isalnum())


def _styled_twin(char: str) -> str:
    """Bold, circled and fullwidth characters name their plain form: no doubt between I and l."""
    style = unicodedata.decomposition(char).partition(" ")[0]
    plain = unicodedata.normalize("NFKC", char)
    if len(plain) != 1 or not plain.isascii() or plain.isspace():
        return ""
    is_letter = plain.isalpha() and style in ("<circle>", "<square>", "<compat>")
    return plain if style in ("<font>", "<wide>") or (is_letter and char != _LONG_S) else ""


def _confusable_twin(char: str) -> str:
    prototype = _prototypes().get(char, "")
    return "I" if prototype == "l" and char.isupper() else prototype


def _use(char: str, script: str) -> Use | None:
    if unicodedata.east_asian_width(char) == "F":
        return Use.FULLWIDTH
    if char in _SCIENTIFIC_GREEK:
        return Use.SCIENCE
    if script not in SHARED_SCRIPTS:
        return None
    if unicodedata.decomposition(char).startswith("<font>"):
        return Use.MATHEMATICS
    if not char.isalpha() or unicodedata.name(char, "").endswith(" SIGN"):
        return Use.SIGN
    return Use.ORTHOGRAPHY if char < _FIRST_SCHOLARLY_LETTER else None


@cache
def _prototypes() -> dict[str, str]:
    """Unicode's confusables, as far as they lead to a single ASCII character."""
    from confusable_homoglyphs.confusables import confusables_data  # type: ignore[import-untyped]

    # The table takes "m" for "rn" and a double quote for two single ones.
    prototypes = {chr(code): chr(code) for code in range(0x21, 0x7F)} | {"rn": "m", "''": '"'}
    table = {}
    for listed_as, prototype in prototypes.items():
        for entry in confusables_data.get(listed_as, ()):
            char = entry["c"].strip(_DIRECTION_MARK)
            if len(char) == 1 and not char.isascii():
                table[char] = prototype
    return table
