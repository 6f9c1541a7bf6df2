import pytest

from mgtscore_workers.detectors.languages import detect_languages
from mgtscore_workers.detectors.scope import MIN_WORDS, find_doubt
from mgtscore_workers.text import preprocess
from text import attacks
from text.samples import ESSAY
from verdicts.writing import CHINESE, CODE, GERMAN, LEARNER, RUSSIAN, TABLE, THAI


def reason(text, languages=("en",)):
    doubt = find_doubt(preprocess(text, "repair"), languages)
    return doubt and doubt.reason


def test_languages_have_iso_codes():
    hebrew = "אתמול נסעתי ברכבת לחיפה כי אחותי גרה שם כבר שנה"
    texts = [ESSAY, GERMAN, RUSSIAN, CHINESE, hebrew, "", "1 2 3", f"\ufffe\ud800{ESSAY}"]
    assert detect_languages(texts) == ["en", "de", "ru", "zh", "he", "und", "und", "en"]


@pytest.mark.parametrize("attack", attacks.UNDONE_BY_CANONICAL)
def test_attacked_and_broken_english_is_english(attack):
    assert detect_languages([attack(ESSAY), attack(LEARNER)]) == ["en", "en"]
    assert [reason(attack(ESSAY)), reason(attack(LEARNER))] == [None, None]


@pytest.mark.parametrize("attack", attacks.UNDONE_BY_CANONICAL)
def test_no_attack_moves_a_text_across_the_line_of_too_short(attack):
    starts = [" ".join(ESSAY.split()[:words]) for words in range(15, 40)]
    reasons = list(map(reason, starts))
    assert set(reasons) == {None, f"too short to judge: under {MIN_WORDS} words"}
    assert [reason(attack(text)) for text in starts] == reasons


@pytest.mark.parametrize(("text", "language"), [(CHINESE, "zh"), (THAI, "th")])
def test_a_script_without_spaces_has_words_too(text, language):
    assert reason(text, [language]) is None
    assert reason(text[:30], [language]).startswith("too short")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (GERMAN, "another language: de; the model knows en"),
        (RUSSIAN, "another language: ru; the model knows en"),
        (f"{ESSAY} {GERMAN}", "mixed languages: en, de; the model knows en"),
        (f"{ESSAY * 20} {GERMAN * 10}", "mixed languages: en, de; the model knows en"),
        (CODE, "not prose: source code or formulas"),
        (TABLE, "not prose: mostly numbers and symbols"),
    ],
    ids=["German", "Russian", "mixed", "long and mixed", "code", "table"],
)
def test_only_a_model_that_names_its_languages_declines_other_text(text, expected):
    assert reason(text) == expected
    assert reason(text, languages=()) is None


def test_a_mix_of_the_models_own_languages_is_judged():
    assert reason(f"{ESSAY} {GERMAN}", ["de", "en"]) is None
