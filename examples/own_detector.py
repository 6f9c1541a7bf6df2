"""A detector of your own: any function from a list of texts to a score from 0 to 1 for each.

    cd examples
    mgtscore score demo.csv -o scores.csv --detector own_detector:score

It shows the interface, and is far too crude to judge anyone by.
"""

import zlib


def score(texts: list[str]) -> list[float]:
    """The share of each text that compression saves, as machines tend to repeat themselves."""
    return [max(0, 1 - len(zlib.compress(data)) / len(data)) for data in map(str.encode, texts)]
