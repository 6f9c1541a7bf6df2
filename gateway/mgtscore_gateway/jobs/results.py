"""What a succeeded job gives back."""

import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pyarrow as pa

from mgtscore import metrics
from mgtscore.corpus import cut_by_bytes
from mgtscore.limits import BATCH_BYTES
from mgtscore_gateway.jobs.folder import JobFolder

RESULT_FORMAT = 1


def result_batches(folder: JobFolder) -> Iterator[pa.RecordBatch]:
    """The rows in input order, in at least one batch. The schema records the model."""
    status = folder.status()
    status.require_success()
    record = {"format": RESULT_FORMAT, "model": status.model and asdict(status.model)}
    schema = folder.result_schema().with_metadata({"mgtscore": json.dumps(record)})
    if not status.rows_read:
        yield pa.RecordBatch.from_pylist([], schema)
    yield from cut_by_bytes(folder.results(schema), BATCH_BYTES)


def job_metrics(folder: JobFolder) -> dict[str, Any]:
    folder.status().require_success()
    schema = pa.schema(f for f in folder.result_schema() if f.name in metrics.METRIC_COLUMNS)
    return metrics.evaluate(pa.Table.from_batches(folder.results(schema), schema))
