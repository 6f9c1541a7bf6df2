"""`mgtscore evaluate`: metrics for a file of scores."""

import json
from pathlib import Path

import click


@click.command()
@click.argument("scores", type=click.Path(path_type=Path))
@click.option(
    "--truth",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="Take the labels from this file, matched by id.",
)
@click.option("--json", "as_json", is_flag=True, help="Print every figure, unrounded, as JSON.")
def evaluate(scores: Path, truth: Path | None, as_json: bool) -> None:
    """Report AUROC, TPR at 5% and 1% FPR, and PAN's metrics.

    SCORES is the output of `mgtscore score`, or any table with a `score` column (higher means
    machine) and a `label` or RAID's `model` column. With --truth it needs only ids and scores,
    and may be RAID's predictions.json or a PAN answer file.
    """
    # Imported here so that --help doesn't wait for NumPy and Arrow.
    from mgtscore import metrics
    from mgtscore.corpus import read_table
    from mgtscore.report import render_metrics

    figures = metrics.evaluate(
        read_table(scores, metrics.METRIC_COLUMNS),
        None if truth is None else read_table(truth, metrics.METRIC_COLUMNS),
    )
    click.echo(json.dumps(figures, indent=2) if as_json else render_metrics(figures))
