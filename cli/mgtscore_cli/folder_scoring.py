"""Scores a corpus into a folder of one file for each of its own."""

import logging
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from dataclasses import replace
from datetime import UTC, datetime

from mgtscore.corpus import Corpus
from mgtscore.corpus.files import InputFile
from mgtscore.corpus.output_folder import OutputFolder
from mgtscore.errors import InputError
from mgtscore.meter import Meter
from mgtscore.records import JobStatus, Tally
from mgtscore_cli.backend import Backend, resumed_job, succeeded
from mgtscore_cli.origins import origin_of, outstanding
from mgtscore_cli.progress import Pace, summarise

log = logging.getLogger(__name__)

_SHOW_SECONDS = 0.2


class FolderScoring:
    """Each file is a job of its own, so its results are those of scoring it alone."""

    def __init__(self, backend: Backend, corpus: Corpus, folder: OutputFolder) -> None:
        self._backend = backend
        self._corpus = corpus
        self._folder = folder
        self._names = [file.relative for file in corpus.inputs]
        self._running: dict[InputFile, JobStatus] = {}
        self._finished: list[tuple[InputFile, JobStatus]] = []
        self._refused: list[InputError] = []

    def run(self) -> None:
        started, model = time.monotonic(), self._backend.model
        if model.fingerprint:
            self._folder.claim(model, self._names)
        new = outstanding(self._corpus, self._folder)
        if kept := len(self._corpus.inputs) - len(new):
            log.info(
                "%s of %s files have their results already.", f"{kept:,}", f"{kept + len(new):,}"
            )
        if not new:
            return
        self._folder.remove_drafts(new)
        self._score_all(new)
        if self._finished:
            tally = sum((status.tally for _, status in self._finished), Tally())
            total = JobStatus("", "", datetime.now(UTC), tally=tally)
            summarise(replace(total, model=self._finished[0][1].model), time.monotonic() - started)
        if self._refused:
            raise InputError(
                f"{len(self._refused):,} of {len(new):,} files have no results.",
                "Mend them and run this again: only they will be scored.",
            )

    def _score_all(self, files: list[InputFile]) -> None:
        threads, size = ThreadPoolExecutor(self._backend.jobs_at_once), sum(f.size for f in files)
        try:
            work = threads.map(self._score, files)
            watcher = ThreadPoolExecutor(1).submit(list, work)
            with Meter() as meter:
                pace = Pace(meter)
                while not wait([watcher], _SHOW_SECONDS, FIRST_EXCEPTION).done:
                    pace.show(
                        *self._progress(size), f"{len(self._finished):,}/{len(files):,} files"
                    )
            watcher.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _progress(self, all_bytes: int) -> tuple[JobStatus, int | None]:
        """Of all the files together, with their rows estimated from the bytes read so far."""
        known = [*self._finished, *self._running.copy().items()]
        statuses = [status for _, status in known]
        read = sum(f.size * (1 if s.input_complete else s.fraction_read) for f, s in known)
        rows = sum(status.rows_read for status in statuses)
        tally = sum((status.tally for status in statuses), Tally())
        waiting = next((status.waiting for status in statuses if status.waiting), "")
        total = JobStatus("", "", datetime.now(UTC), tally=tally, waiting=waiting)
        return total, round(rows * all_bytes / read) if read else None

    def _score(self, file: InputFile) -> None:
        """A file that can't be read costs no other its results."""
        try:
            job = resumed_job(self._backend, self._corpus.only(file))
            for status in job.watch():
                self._running[file] = status
            status = succeeded(job, status)
        except InputError as error:
            log.error("Error: %s", error)
            self._refused.append(error)
            self._folder.remove(file.relative)  # It is of an earlier version of the file.
            return
        finally:
            self._running.pop(file, None)
        assert status.model
        self._folder.claim(status.model, self._names)
        self._folder.write(file.relative, job.batches(), origin_of(file, self._corpus))
        self._finished.append((file, status))
        job.delete()
