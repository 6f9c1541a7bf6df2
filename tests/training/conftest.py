import random

import pytest

from commands import write_csv
from mgtscore_workers.engines.samples import sample_texts

WORDS = sorted({w for w in " ".join(sample_texts("probe")).split() if w.isalpha() and w.islower()})
FILLERS = ["of", "and", "to", "in", "is", "that", "it", "was"]


def written(chance, is_machine):
    """The two classes favour different halves of one vocabulary."""
    own = WORDS[is_machine::2] * 4 + WORDS
    words = [chance.choice(pool) for _ in range(chance.randint(20, 30)) for pool in (FILLERS, own)]
    return " ".join(words) + "."


@pytest.fixture(scope="session")
def labelled_rows():
    def rows(count, seed=0):
        chance = random.Random(seed)
        return [
            {
                "text": written(chance, index % 2),
                "label": index % 2,
                "group": f"g{index // 2}",
                "source": ("news", "mail", "a|b")[index // 2 % 3],
            }
            for index in range(count)
        ]

    return rows


@pytest.fixture(scope="session")
def corpus(labelled_rows, tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("corpus") / "train.csv", labelled_rows(900))
