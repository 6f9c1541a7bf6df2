# ruff: noqa: RUF001
import hashlib
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mgtscore.errors import InputError
from mgtscore_workers import memo
from mgtscore_workers.text import PROFILES, UNTAMPERED, analyze, preprocess, profile_version
from text import attacks
from text.samples import ESSAY, REAL_TEXTS


def canonical(text):
    return preprocess(text, "canonical")


@pytest.mark.parametrize("attack", attacks.UNDONE_BY_CANONICAL)
def test_an_attacked_text_has_its_twins_canonical_form(attack):
    assert attack(ESSAY) != ESSAY
    assert canonical(attack(ESSAY)) == canonical(ESSAY)


def test_canonical_keeps_punctuation_order_and_other_words():
    text = "The cat (aged 12) isn't a dog;\n\nan owl, “Theo”, is!"
    assert canonical(text) == 'cat (aged 00) isn\'t dog; owl, "theo", is!'
    assert canonical("The") == "the"


def test_canonical_hides_how_a_text_was_typeset():
    typeset = "\u201cIt\u2019s late\u2014we don\u2019t (ever) wait\u2026\u201d she said, twice."
    tokenized = "``It 's late--we do n't ( ever ) wait...'' she said , twice ."
    assert canonical(typeset) == canonical(tokenized)


def test_a_paragraph_break_inside_punctuation_is_closed():
    assert canonical('It ended. \n\n[1] So." \n\n"Yes') == canonical('It ended.[1] So.""Yes')


@pytest.mark.parametrize(
    ("variant", "usual"),
    [
        *[("colour", "color"), ("organised", "organized"), ("gage", "gauge")],
        *[("labouratory", "laboratory"), ("entyre", "entire"), ("historey", "history")],
        *[("programmeming", "programming"), ("hyperparametres", "hyperparameters")],
        *[("unlabelled", "unlabeled"), ("instiled", "instilled"), ("softmaxe", "softmax")],
        *[("recieve", "receive"), ("begining", "beginning"), ("untill", "until")],
        *[("seperate", "separate"), ("goverment", "government"), ("existance", "existence")],
        *[("tommorow", "tomorrow"), ("arguement", "argument"), ("wierd", "weird")],
    ],
)
def test_spellings_meet(variant, usual):
    assert canonical(f"We wrote {variant}, then left.") == f"we wrote {usual}, then left."
    assert canonical(f"{variant.title()} is now seperate") == f"{usual} is now separate"


def test_names_one_slip_from_a_word_stay():
    text = "Scarlett and Katerina drove from Woking to see Mr Buffett sit his LSAT."
    assert canonical(text) == text.lower()


@pytest.mark.parametrize(
    "word",
    [
        *["programmer", "buses", "hoaxed", "discretized", "automata", "penne", "effect", "form"],
        *["preprogrammed", "photogrammetric"],
        *["influencers", "convnet", "resnet", "weasley", "turbulences", "example.com/recieve_it"],
    ],
)
def test_real_words_are_not_corrected(word):
    assert canonical(f"we wrote {word} and then left") == f"we wrote {word} and then left"


def test_other_languages_are_not_corrected_into_english():
    text = "es posible que nuestro profesor tenga una oficina diferente"
    assert canonical(text) == text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("The Cоlour,  of\u200b it!\n\nDon't re-do it.", "the color of it dont re do it"),
        (
            "0, 13, 40 and 1,234,005",
            "zero thirteen forty and one million two hundred thirty four thousand five",
        ),
        ("$3.14 or 007", "three point one four or zero zero seven"),
        ("the 21st, 12th, 30th and 4th", "the twenty first twelfth thirtieth and fourth"),
        ("Th!s incorr3ct", "th s incorr three ct"),
    ],
)
def test_the_papers_steps(text, expected):
    assert preprocess(text, "paper") == expected


def test_none_changes_nothing():
    attacked = attacks.zero_width(attacks.homoglyph(ESSAY)) + " \r\n"
    assert preprocess(attacked, "none") == attacked


def test_an_unknown_profile_is_refused_with_the_choices():
    with pytest.raises(InputError, match=r"'clean'.*none, repair, canonical, paper"):
        analyze([], "clean")


PIECES = [
    *ESSAY.split()[:25],
    *["сору", "thе", "привет", "α", "Yıldız", "𝐛𝐨𝐥𝐝", "好", "می", "👩", "labouratory", "wierd"],
    *" " * 12,
    *'.!")(1\t\r\n\u00a0\u2003\u200b\u200c\u200d\ufe0f\ufeff',
]


def texts_of(pieces):
    return st.lists(st.sampled_from(pieces), max_size=30).map("".join)


@given(texts_of(PIECES))
def test_a_repaired_text_needs_no_repair(text):
    once = preprocess(text, "repair")
    assert analyze([once], "repair") == ([once], [UNTAMPERED])


# Latin text only: lower case or a spelled-out number can turn a lone lookalike into evidence.
@pytest.mark.parametrize("profile", ["canonical", "paper"])
@given(texts_of([piece for piece in PIECES if piece.isascii() or not piece.isalpha()]))
def test_the_lossy_profiles_are_idempotent(profile, text):
    once = preprocess(text.lower(), profile)  # A name in lower case may pass for a slip.
    assert preprocess(once, profile) == once


@pytest.mark.parametrize("profile", PROFILES)
@given(st.text(st.characters(exclude_categories=())))
def test_any_string_is_accepted(profile, text):
    (output,), _ = analyze([text], profile)
    assert isinstance(output, str)


@pytest.mark.parametrize(
    "unit", ["a", "bа", " ", "9", "\u0301", "\u200d", "a\u2003", '." ', "tyre"], ids=ascii
)
def test_huge_repetitions_finish(unit):
    # At this size a quadratic step takes minutes.
    for profile in ("canonical", "paper"):
        analyze([f"x{unit * 100_000}x"], profile)


def test_threads_agree_while_the_memory_of_tokens_turns_over(monkeypatch):
    monkeypatch.setattr(memo, "_MAX_ENTRIES", 10)
    texts = [
        f"{attack(ESSAY)} {'z' * i}" for i, attack in enumerate(attacks.UNDONE_BY_CANONICAL * 4)
    ]
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(canonical, texts)) == list(map(canonical, texts))


def test_importing_loads_no_tables_and_no_heavy_libraries():
    code = "import sys, mgtscore_workers.text; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    heavy = {"torch", "transformers", "ray", "grpc", "redis", "breame", "confusable_homoglyphs"}
    assert not heavy.intersection(loaded)


PINNED = {
    "none": ("1", "10d241cde8d2"),
    "repair": ("1", "9353d5b4d3f8"),
    "canonical": ("2", "2d1effddfee8"),
    "paper": ("1", "40e027372a36"),
}


@pytest.mark.parametrize("profile", PROFILES)
def test_a_changed_output_needs_a_new_revision(profile):
    texts = [attack(ESSAY) for attack in attacks.UNDONE_BY_CANONICAL] + [
        "".join(PIECES),
        " ".join(PIECES),
    ]
    texts += [attacks.whole_table(ESSAY, 0.5), *REAL_TEXTS, *map(attacks.homoglyph, REAL_TEXTS)]
    texts.append(re.sub(r"(?<=\w{4})[aeiou]", "", ESSAY))
    digest = hashlib.sha256("\0".join(analyze(texts, profile)[0]).encode()).hexdigest()[:12]
    revision = profile_version(profile).partition("+")[0]
    assert (revision, digest) == PINNED[profile], "Raise the revision in profiles.py, then pin it."
