"""Looks for words that nothing but a homoglyph attack explains."""

from mgtscore_workers.text.glyphs import EAST_ASIAN_SCRIPTS, Use
from mgtscore_workers.text.lexicon import reads_as_english
from mgtscore_workers.text.readings import is_english
from mgtscore_workers.text.words import Document, Word

_SAMPLE_WORDS = 200
# Their one-letter words and endings attach to a Latin name without a space.
_AFFIXING_SCRIPTS = frozenset({"ARABIC", "HEBREW"})
_FUNCTIONS = frozenset(
    {"arg", "cos", "cot", "deg", "det", "dim", "exp", "inf", "lim", "log", "max", "min", "mod"}
    | {"sec", "sin", "sum", "sup", "tan", "var"}
)


def attacking_scripts(document: Document, suspects: list[Word], native: set[str]) -> set[str]:
    """The scripts whose lookalikes are mixed into Latin words, or else spell English ones."""
    mixed: set[str] = set()
    whole = []
    for word in suspects:
        scripts = {twin.script for twin in word.twins.values() if twin.use is None}
        scripts -= native & _AFFIXING_SCRIPTS
        if word.foreign or scripts <= mixed:
            continue
        if word.latin or len({twin.script for twin in word.twins.values()}) > 1:
            mixed |= scripts
        elif len(word.text) >= _telling_length(min(scripts), native):
            whole.append(word)
    if mixed or not whole:
        return mixed

    english = [word for word in whole if is_english(word)]
    # With no Latin around it, a short word is more likely Russian than English by chance.
    letters = sum(len(word.text) for word in english)
    enough = letters > 4 or any(map(document.is_latin, document.words))
    if enough and 2 * len(english) >= len(whole):
        return {twin.script for word in english for twin in word.twins.values()}
    return set()


def abused_uses(document: Document, suspects: list[Word], native: set[str]) -> set[Use]:
    """The honest kinds of lookalike that here spell prose, and not formulas or foreign names."""
    votes = dict.fromkeys(Use, 0)
    for word in suspects:
        for use in {twin.use for twin in word.twins.values() if twin.use}:
            votes[use] += _vote(word, use) * len(word.text)
    abused = {use for use, balance in votes.items() if balance > 0}
    if native & EAST_ASIAN_SCRIPTS:
        abused.discard(Use.FULLWIDTH)
    if Use.ORTHOGRAPHY in abused and not _is_english_text(document):
        abused.discard(Use.ORTHOGRAPHY)  # Turkish has words that a dot would make English.
    return abused


def _telling_length(script: str, native: set[str]) -> int:
    """From how many letters on a word of lookalikes from one script is worth a look."""
    if script in native:
        return 4
    return {"CYRILLIC": 1, "GREEK": 2}.get(script, 3)


def _vote(word: Word, use: Use) -> int:
    """1 if the word is prose, -1 if it isn't, and 0 if it is too short to tell."""
    if use is Use.FULLWIDTH or is_english(word):
        is_name = use is Use.ORTHOGRAPHY and word.text.istitle()  # Turkish names, one dot from ours
        is_function = use is Use.MATHEMATICS and word.plain in _FUNCTIONS
        return int(len(word.text) > 2 and not is_name and not is_function)
    # Formulas have no long runs of letters, whatever the language.
    long_run = len(word.text) > 4 and word.text.isalpha()
    interleaved = use is Use.SCIENCE and word.latin and len(word.twins) > 1
    return 1 if long_run and (use is Use.MATHEMATICS or interleaved) else -1


def _is_english_text(document: Document) -> bool:
    sample = []
    for text in document.words[:_SAMPLE_WORDS]:
        word = document.unusual.get(text)
        sample.append((word.plain if word else text).lower())
    return reads_as_english([word for word in sample if word.isalpha()])
