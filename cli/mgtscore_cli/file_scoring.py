"""Scores a corpus into one file."""

import time
from contextlib import suppress

from mgtscore.corpus import Corpus, write_batches
from mgtscore.corpus.output import remove_drafts
from mgtscore.errors import MgtscoreError
from mgtscore_cli.backend import Backend, resumed_job, succeeded
from mgtscore_cli.progress import follow, summarise, uploading


def score_to_file(backend: Backend, corpus: Corpus, output: str) -> None:
    started = time.monotonic()
    with uploading(corpus):
        job = resumed_job(backend, corpus)
    done_before = job.status().tally.documents
    status = succeeded(job, follow(job.watch()))
    seconds = time.monotonic() - started
    remove_drafts([output])
    try:
        write_batches(output, job.batches())
    except BrokenPipeError:
        job.delete()
        raise
    with suppress(MgtscoreError):
        job.delete()
    # A resumed run's time says nothing of the whole job's pace.
    summarise(status.tally, status.model, seconds if done_before * 2 <= status.rows_read else None)
