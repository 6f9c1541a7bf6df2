"""Looks for words that nothing but a homoglyph attack explains."""

from mgtscore_workers.text.glyphs import EAST_ASIAN_SCRIPTS, Use
from mgtscore_workers.text.lexicon import reads_as_english
from mgtscore_workers.text.words import Document, Word, spell

_SAMPLE_WORDS = 200


def attacking_scripts(document: Document, suspects: list[Word], native: set[str]) -> set[str]:
    """The scripts whose lookalikes are mixed into Latin words, or else spell English ones."""
    mixed: set[str] = set()
    whole = []
    for word in suspects:
        scripts = {twin.script for twin in word.twins.values() if twin.use is None}
        if word.foreign or not scripts:
            continue
        if word.latin or len({twin.script for twin in word.twins.values()}) > 1:
            mixed |= scripts
        elif len(word.text) >= _telling_length(min(scripts), native):
            whole.append(word)
    if mixed or not whole:
        return mixed

    english = [word for word in whole if word.is_english()]
    # With no Latin around it, a short word is more likely Russian than English by chance.
    enough = sum(len(word.text) for word in english) > 4 or any(
        map(document.is_latin, document.words)
    )
    if enough and 2 * len(english) >= len(whole):
        return {script for word in english for script in word.scripts}
    return set()


def abused_uses(document: Document, suspects: list[Word], native: set[str]) -> set[Use]:
    """The honest kinds of lookalike that here spell prose, and not formulas or foreign names."""
    votes = dict.fromkeys(Use, 0)
    for word in suspects:
        for use in {twin.use for twin in word.twins.values() if twin.use}:
            votes[use] += _vote(word, use)
    abused = {use for use, balance in votes.items() if balance > 0}
    if native & EAST_ASIAN_SCRIPTS:
        abused.discard(Use.FULLWIDTH)
    if Use.ORTHOGRAPHY in abused and not _is_english(document):
        abused.discard(Use.ORTHOGRAPHY)  # Turkish has words that a dot would make English.
    return abused


def _telling_length(script: str, native: set[str]) -> int:
    """From how many letters on a word of lookalikes from one script is worth a look."""
    if script in native:
        return 4
    return {"CYRILLIC": 1, "GREEK": 2}.get(script, 3)


def _vote(word: Word, use: Use) -> int:
    """1 if the word is prose, -1 if it isn't, and 0 if it is too short to tell."""
    if use is Use.FULLWIDTH or word.is_english():
        return int(len(word.text) > 2)
    # Formulas have no long runs of letters, whatever the language.
    long_run = len(word.text) > 4 and word.text.isalpha()
    return 1 if use is Use.MATHEMATICS and long_run else -1


def _is_english(document: Document) -> bool:
    sample = []
    for text in document.words[:_SAMPLE_WORDS]:
        word = document.unusual.get(text)
        sample.append((spell(word, word.twins) if word else text).lower())
    return reads_as_english([word for word in sample if word.isalpha()])
