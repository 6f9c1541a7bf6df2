"""What the two PAN papers' scripts share: train a recipe, and judge its answers to the pairs."""

import argparse
import json
import subprocess
import time
from pathlib import Path

from serving import MGTSCORE, Table

from mgtscore.metrics import evaluate
from mgtscore.metrics.pan import PAN_KEYS

USAGE = """
DATA holds detector/train.parquet and pan/. WORK is a new folder; the same command resumes in it.
Any other option goes to `mgtscore train`: a smaller --backbone, --layers, --window-tokens or
--sample makes a quicker run.
"""


def reproduce(description, recipe, rule, published):
    """`published` has the paper's figures, in the order of PAN_KEYS."""
    parser = argparse.ArgumentParser(
        description=description + USAGE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path)
    options, training = parser.parse_known_args()
    model, scores, pan = (
        options.work / "model",
        options.work / "pairs.parquet",
        options.data / "pan",
    )

    receipt = options.work / "options.json"
    if not (model / "config.json").exists():
        options.work.mkdir(parents=True, exist_ok=True)
        receipt.write_text(json.dumps(training))
        corpus = options.data / "detector/train.parquet"
        run("train", corpus, "-o", model, "--recipe", recipe, *training)
    elif json.loads(receipt.read_bytes()) != training:
        parser.error(f"{model} was trained with other options.")
    started = time.monotonic()
    run(
        "score",
        pan / "pairs.jsonl",
        "-o",
        scores,
        "--model",
        model,
        "--precision=fp32",
        "--no-cache",
    )
    seconds = time.monotonic() - started

    print(f"{recipe} {' '.join(training)}\n")
    table = Table("answers", *PAN_KEYS)
    table.row("the paper, on PAN's test set", *(f"{figure:.3f}" for figure in published))
    for each in rule, "odds":
        figures = evaluate(scores, pan / "pairs-truth.jsonl", rule=each)
        table.row(f"here, by `{each}`", *(f"{figures[key]:.3f}" for key in PAN_KEYS))
    print(f"\nScoring {figures['rows']['total']} texts took {seconds:.0f} s, with the start-up.")


def run(*arguments):
    if code := subprocess.run([*MGTSCORE, *arguments]).returncode:
        raise SystemExit(code)
