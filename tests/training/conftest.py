import random

import pytest

from commands import write_csv
from mgtscore_workers.engines.samples import sample_texts

WORDS = sorted({w for w in " ".join(sample_texts("probe")).split() if w.isalpha() and w.islower()})
FILLERS = ["of", "and", "to", "in", "is", "that", "it", "was"]


def written(chance, label, classes=2):
    """The classes favour different parts of one vocabulary."""
    own = WORDS[label::classes] * 2 * classes + WORDS
    words = [chance.choice(pool) for _ in range(chance.randint(20, 30)) for pool in (FILLERS, own)]
    return " ".join(words) + "."


@pytest.fixture(scope="session")
def labelled_rows():
    def rows(count, seed=0, column="label", names=(0, 1)):
        chance = random.Random(seed)
        return [
            {
                "text": written(chance, index % len(names), len(names)),
                column: names[index % len(names)],
                "group": f"g{index // 2}",
                "source": ("news", "mail", "a|b")[index // 2 % 3],
            }
            for index in range(count)
        ]

    return rows


@pytest.fixture(scope="session")
def corpus(labelled_rows, tmp_path_factory):
    return write_csv(tmp_path_factory.mktemp("corpus") / "train.csv", labelled_rows(900))


@pytest.fixture(scope="session")
def tagger(tmp_path_factory):
    """The folder of a spaCy pipeline that tags by a few rules."""
    import spacy

    pipeline = spacy.blank("en")
    ruler = pipeline.add_pipe("attribute_ruler")
    ruler.add([[{"IS_ALPHA": True}]], {"POS": "NOUN"})
    ruler.add([[{"IS_PUNCT": True}]], {"POS": "PUNCT"})
    ruler.add([[{"LOWER": {"IN": ["of", "in", "to"]}}]], {"POS": "ADP"})
    pipeline.to_disk(folder := tmp_path_factory.mktemp("tagger"))
    return folder
