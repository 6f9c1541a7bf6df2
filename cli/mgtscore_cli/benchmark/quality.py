"""How well the sample's labels are told apart, from its texts as they are."""

import pyarrow as pa

from mgtscore import Client
from mgtscore.errors import InputError
from mgtscore.metrics import evaluate
from mgtscore.metrics.rows import LABEL_COLUMNS
from mgtscore_cli.benchmark.report import Quality
from mgtscore_cli.benchmark.throughput import scored

_HUMANS_FOR_ONE_PERCENT = 100


def measure_quality(client: Client, sample: pa.Table, notes: list[str]) -> Quality | None:
    labels = sample.select([name for name in LABEL_COLUMNS if name in sample.column_names])
    with scored(client, sample.select(["text"])) as job:
        job.wait()
        scores = job.results()["score"]
    try:
        # Without the domains: a sample has too few human texts to set a threshold for each.
        figures = evaluate(labels.append_column("score", scores).filter(scores.is_valid()))
        if figures["task"] != "detection":
            raise InputError("No row has a label.")
    except InputError as error:
        notes.append(f"There is no quality. {error.cause}")
        return None
    rows, overall = figures["rows"], figures["overall"]
    has_enough = rows["human"] >= _HUMANS_FOR_ONE_PERCENT
    if not has_enough:
        notes.append(
            f"TPR at 1% FPR takes {_HUMANS_FOR_ONE_PERCENT} human texts. "
            "`mgtscore evaluate` gives it for a whole corpus."
        )
    tpr = overall["tpr"]["0.01"] if has_enough else None
    return Quality(rows["human"], rows["machine"], overall["auroc"], tpr)
