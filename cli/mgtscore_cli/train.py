"""`mgtscore train`: a labelled corpus in, a model folder out."""

import math
import os
import shlex
from collections.abc import Mapping
from contextlib import ExitStack
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import click

from mgtscore.errors import InputError
from mgtscore_cli.options import comma_separated, reading_options
from mgtscore_workers.options import PROFILES
from mgtscore_workers.training.recipes import FULL_RATE, LORA_RATE, RECIPES, Recipe

_SHARE = click.FloatRange(0, 1, min_open=True)
_POSITIVE = click.FloatRange(0, 1e6, min_open=True)
_FEWEST_FOLD_ROWS = 100


@click.command()
@click.argument("files", metavar="CORPUS...", nargs=-1, required=True)
@click.option(
    "-o",
    "--output",
    type=click.Path(path_type=Path),
    required=True,
    metavar="DIR",
    help="A new folder.",
)
@click.option(
    "--recipe",
    type=click.Choice(list(RECIPES)),
    default="default",
    help="It sets every option below. distilbert-factors is the paper's system.",
)
@click.option("--backbone", metavar="NAME|DIR", help="The pretrained encoder.")
@click.option(
    "--layers", type=click.IntRange(0), metavar="N", help="Keep its first N. 0 keeps all."
)
@click.option("--preprocess", type=click.Choice(PROFILES), help="What is undone first.")
@click.option(
    "--window-tokens", type=click.IntRange(16), metavar="N", help="How much is read at once."
)
@click.option("--lora-rank", type=click.IntRange(0), metavar="N", help="0 trains every weight.")
@click.option("--learning-rate", type=_POSITIVE, metavar="X", help="AdamW's peak.")
@click.option("--batch-size", type=click.IntRange(2), metavar="N", help="Texts for each worker.")
@click.option(
    "--epochs", type=_POSITIVE, metavar="X", help="Balanced, passes over the scarcer class."
)
@click.option(
    "--balance/--no-balance", default=None, help="Match the classes' sources and lengths."
)
@click.option(
    "--augment", type=click.FloatRange(0, 1), metavar="SHARE", help="Texts to attack first."
)
@click.option(
    "--sample", type=_SHARE, metavar="SHARE", help="Texts to use, with all their variants."
)
@click.option("--validation", type=_SHARE, metavar="SHARE", help="Groups to calibrate on.")
@click.option("--ngrams/--no-ngrams", default=None, help="Join a linear model of n-grams.")
@click.option("--factors/--no-factors", default=None, help="Join the four adversarial factors.")
@click.option(
    "--fold",
    "folds",
    type=comma_separated,
    multiple=True,
    metavar="SOURCE,...",
    help="Sources to hold out together, to set the thresholds. Repeat it for each fold.",
)
@click.option(
    "--fold-rows", type=click.IntRange(0), metavar="N", help="Rows for each. 0 skips the folds."
)
@click.option(
    "--seed", type=click.IntRange(0, 2**32 - 1), metavar="N", help="Of all that is random."
)
@click.option(
    "--workers",
    type=click.IntRange(1),
    metavar="N",
    help="Train in N processes, through Ray Train.  [default: one for each of this machine's GPUs]",
)
@click.option("--ray-address", metavar="ADDRESS", help="Put them on the Ray cluster at HOST:PORT.")
@reading_options
def train(files: tuple[str, ...], output: Path, **options: Any) -> None:
    """Train a detector on labelled texts, and write a folder that --model loads.

    If it is interrupted, the same command resumes it.
    """
    from mgtscore.installation import require_train_extra
    from mgtscore_cli.inputs import open_corpus

    corpus, recipe = open_corpus(files, options), _recipe(options)
    require_train_extra()
    # torch's threads spin while they wait, which is ten times slower once a core is shared.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    from mgtscore_workers.engines.devices import gpu_count
    from mgtscore_workers.training.work_folder import publish, work_folder

    workers = options["workers"] or max(1, gpu_count())
    with work_folder(output, corpus, recipe, workers) as work, ExitStack() as stack:
        fit = _fitter(stack, workers, options["ray_address"])
        from mgtscore_workers.training import card, run

        model, measures = run.Training(corpus, recipe, work, fit).run(_command(files, options))
        publish(model, output)
    click.echo(f"Validation: {card.describe_classification(measures)}.", err=True)
    click.echo(card.describe_threshold(measures), err=True)
    click.echo(f"The model is in {output}, and its card in {output / card.CARD_FILE}.", err=True)


def _recipe(options: Mapping[str, Any]) -> Recipe:
    """The named recipe with the given options, and what follows from them."""
    named = RECIPES[options["recipe"]]
    given: dict[str, Any] = {each.name: options.get(each.name) for each in fields(Recipe)}
    given = {name: value for name, value in given.items() if value not in (None, ())}
    for name, value in given.items():
        if isinstance(value, float) and math.isnan(value):  # click's ranges let it through.
            raise InputError(f"--{name.replace('_', '-')} is not a number.", "Give one.")
    if 0 < given.get("fold_rows", 0) < _FEWEST_FOLD_ROWS:
        raise InputError(
            "--fold-rows is too small to calibrate a fold.",
            f"Give at least {_FEWEST_FOLD_ROWS}, or 0 for no folds.",
        )
    implied: dict[str, Any] = {}
    if given.get("backbone", named.backbone) != named.backbone:
        implied["layers"] = 0
        if (folder := Path(given["backbone"]).expanduser()).is_dir():
            given["backbone"] = str(folder.resolve())  # Workers have another working folder.
    if "lora_rank" in given:
        implied["learning_rate"] = LORA_RATE if given["lora_rank"] else FULL_RATE
    if "folds" in given:
        implied["fold_rows"] = Recipe.fold_rows
    return replace(named, **implied | given)


def _fitter(stack: ExitStack, workers: int, address: str | None) -> Any:
    from mgtscore_gateway.pool import PRIVATE
    from mgtscore_gateway.pool.ray_cluster import ray_cluster

    if workers == 1 and not address:
        from mgtscore_workers.training.fitting import fit

        return fit
    address = address or PRIVATE
    stack.enter_context(ray_cluster(address))
    from mgtscore_workers.training.distributed import fit_on_ray

    return partial(fit_on_ray, workers=workers, on_this_machine=address == PRIVATE)


def _command(files: tuple[str, ...], options: Mapping[str, Any]) -> str:
    """For the card, and so without this machine's folders and addresses."""
    words = ["mgtscore", "train", *(Path(file.split("?")[0]).name for file in files), "-o", "DIR"]
    for option in train.params:
        value = options.get(option.name or "")
        if value in (None, (), "default") or option.name == "ray_address":
            continue
        if isinstance(value, bool):
            words += option.opts if value else option.secondary_opts
        else:
            for each in map(",".join, value) if option.multiple else [str(value)]:
                words += [option.opts[0], each]
    return shlex.join(words)
