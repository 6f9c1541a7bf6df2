"""A job's metrics."""

from contextlib import closing, nullcontext
from functools import partial
from typing import Any

from mgtscore_gateway.jobs.folder import JobFolder
from mgtscore_gateway.jobs.results import result_batches
from mgtscore_workers.child import Child
from mgtscore_workers.store import Store

_STALL_SECONDS = 600


def job_metrics(folder: JobFolder) -> dict[str, Any]:
    """In a process of their own: exact ranks need every score, and a gateway must stay small."""
    opener = partial(nullcontext, partial(_evaluate, folder.shards.location, folder.id))
    with closing(Child(opener, _STALL_SECONDS)) as child:
        return dict(child.call("__call__").result())


def _evaluate(location: str, job_id: str) -> dict[str, Any]:
    from mgtscore import metrics

    return metrics.evaluate(partial(result_batches, JobFolder(Store(location), job_id)))
