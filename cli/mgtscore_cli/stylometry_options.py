"""The options of `mgtscore train` that only the recipe ngram-stylometry takes."""

from collections.abc import Callable
from typing import Any

import click

from mgtscore_workers.training.stylometry.recipe import CLASSIFIER_NAMES

_OPTIONS = (
    click.option(
        "--features",
        multiple=True,
        metavar="PART+...",
        help="Of chars:N-M, words:N-M, counts, tfidf and cleaned. Repeat it to compare several.",
    ),
    click.option(
        "--classifier",
        "classifiers",
        type=click.Choice(CLASSIFIER_NAMES),
        multiple=True,
        help="What is fitted on the features. Repeat it to compare several.",
    ),
    click.option(
        "--compare/--no-compare",
        default=None,
        help="Cross-validate the paper's features and classifiers, or those given. The best wins.",
    ),
    click.option(
        "--max-ngrams",
        type=click.IntRange(1),
        metavar="N",
        help="Keep the N commonest, of characters and of words.",
    ),
)


def stylometry_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command
