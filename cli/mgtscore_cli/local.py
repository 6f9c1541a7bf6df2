"""Scores on this machine, or on a Ray cluster that it joins, without a gateway."""

import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

import pyarrow as pa

from mgtscore.corpus import Corpus, write_batches
from mgtscore.records import JobStatus, ModelInfo
from mgtscore_cli.inputs import keep_groups
from mgtscore_cli.options import picked
from mgtscore_cli.progress import follow, summarise
from mgtscore_gateway.jobs.manager import Jobs
from mgtscore_gateway.jobs.results import result_batches
from mgtscore_gateway.jobs.scratch import scratch_store
from mgtscore_gateway.pool import PRIVATE, ClusterOptions, open_pool, ray_pays
from mgtscore_workers.options import ModelOptions


class Finished(NamedTuple):
    model: ModelInfo
    status: JobStatus
    seconds: float
    results: Iterator[pa.RecordBatch]


def score_locally(corpus: Corpus, output: str, options: Mapping[str, Any]) -> None:
    with local_job(corpus, corpus, options) as job:
        write_batches(output, job.results)
    summarise(job.status, job.seconds)


@contextmanager
def local_job(
    corpus: Corpus, documents: Iterable[pa.RecordBatch], options: Mapping[str, Any]
) -> Iterator[Finished]:
    """Scores `documents`, which are read from `corpus`. The results last as long as the block."""
    # A file that can't be read at all is refused before a model is loaded for it.
    next(iter(corpus), None)
    cluster = picked(ClusterOptions, options)
    wants_actors = cluster.encoders or cluster.preparers
    if cluster.ray_address is None and (wants_actors or ray_pays(corpus.stored_bytes)):
        cluster = replace(cluster, ray_address=PRIVATE)
    with scratch_store(options["job_store"]) as store:
        with (
            open_pool(picked(ModelOptions, options), cluster) as pool,
            closing(Jobs(store, pool)) as jobs,
        ):
            model = pool.model()
            keep_groups(corpus, model)
            started = time.monotonic()
            job = jobs.submit(documents, corpus.name, in_background=True)
            status = follow(jobs.watch(job.id), lambda: corpus.fraction_read)
            jobs.raise_failure(job.id)
            seconds = time.monotonic() - started
        yield Finished(model, status, seconds, result_batches(jobs.folder(job.id)))
