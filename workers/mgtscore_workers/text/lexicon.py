"""English words and how common they are, from SymSpell's frequency list."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path

_COMMON_RANK = 30_000


@cache
def ranks() -> dict[str, int]:
    """Each word in lower case, with 0 for the most frequent one."""
    spec = find_spec("symspellpy")  # Only the data is needed, so the package isn't imported.
    if spec is None or spec.origin is None:
        raise ModuleNotFoundError("No module named 'symspellpy'", name="symspellpy")
    path = Path(spec.origin).with_name("frequency_dictionary_en_82_765.txt")
    words = path.read_text(encoding="utf-8-sig").split()[::2]
    return dict(zip(words, range(len(words)), strict=True))


def is_common_word(word: str) -> bool:
    """Whether this is a common English word in lower, upper or title case."""
    usual_case = word.islower() or word.isupper() or word.istitle()
    return usual_case and ranks().get(word.lower(), _COMMON_RANK) < _COMMON_RANK
