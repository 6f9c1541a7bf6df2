import hashlib
import random
import re
import subprocess
import sys
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mgtscore_workers.attacks.rules import RULES
from text.samples import ESSAY


def attacked(name, text, seed=0):
    return RULES[name](text, random.Random(seed))


def changed_words(name, text):
    pairs = zip(text.split(" "), attacked(name, text).split(" "), strict=True)
    return [after for before, after in pairs if before != after]


def test_homoglyphs_replace_every_letter_that_has_a_twin():
    assert attacked("homoglyph", "copy") == "\u0441\u043e\u0440\u0443"
    disguised = attacked("homoglyph", "aceiopxyABCEHIKMNOPTXZ bdD7")
    assert re.sub(r"[\u0370-\u04ff]", "", disguised) == " bdD7"


def test_a_zero_width_space_follows_every_character():
    assert attacked("zero_width_space", "a b") == "a\u200b \u200bb\u200b"


def test_a_fifth_of_the_tokens_get_a_space():
    assert attacked("whitespace", "word " * 100).count("  ") == 20


def test_half_of_the_sentences_open_a_paragraph():
    text = attacked("insert_paragraphs", " ".join(["Dr. Li met J. Roe, e.g. at noon."] * 11))
    assert text.count("\n\n") == text.count("noon. \n\nDr.") == 5


def test_a_twentieth_of_the_words_flip_their_first_letter():
    assert changed_words("upper_lower", "don't " * 100) == ["Don't"] * 5
    assert attacked("upper_lower", "NASA") == "nASA"


def test_half_of_the_numbers_are_redrawn_in_their_shape():
    redrawn = changed_words("number", "$12,345.67 " * 10)
    assert len(set(redrawn)) == 5
    assert all(re.fullmatch(r"\$\d\d,\d{3}\.\d\d", figure) for figure in redrawn)


def test_half_of_the_articles_go():
    words = attacked("article_deletion", "The vitamin A theory, a plan or an idea. " * 10).split()
    assert sum(map(words.count, ["The", "a", "an"])) == 15
    assert words.count("A") == words.count("theory,") == words.count("plan") == 10


def test_spelling_turns_british_inside_words_too():
    text = "Color, laboratory, program, programme, someone."
    british = "Colour, labouratory, programme, programme, someone."
    assert attacked("alternative_spelling", text) == british


def test_a_fifth_of_the_longer_words_are_misspelled_in_their_case():
    misspelled = changed_words("perplexity_misspelling", "Receive it " * 50)
    assert len(misspelled) == 10
    assert all(word.istitle() and len(word) > 4 for word in misspelled)


@pytest.mark.parametrize("name", RULES)
@given(text=st.text(), seed=st.integers())
def test_any_text_has_one_variant_for_a_seed(name, text, seed):
    assert attacked(name, text, seed) == attacked(name, text, seed)


def test_the_output_that_training_draws_on_does_not_drift():
    variants = "".join(attacked(name, ESSAY) for name in RULES)
    assert hashlib.sha256(variants.encode()).hexdigest()[:16] == "25f5c8194921f400"


@pytest.mark.parametrize("unit", [" ", "a", "1,", ". ", "the ", "\n"])
def test_long_runs_take_linear_time(unit):
    started = time.process_time()
    for name in RULES:
        attacked(name, "." + unit * 50_000)
    assert time.process_time() - started < 10


def test_the_rules_load_no_torch():
    check = "import sys, mgtscore_workers.attacks.attacker; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
