"""Scores a corpus into a folder of one file for each of its own."""

import logging
import time
from concurrent.futures import ThreadPoolExecutor, wait
from threading import Lock
from typing import NamedTuple

from mgtscore.corpus import Corpus
from mgtscore.corpus.files import InputFile
from mgtscore.corpus.output_folder import OutputFolder
from mgtscore.errors import InputError
from mgtscore.meter import Meter
from mgtscore.records import JobStatus, ModelInfo, Tally
from mgtscore_cli.backend import Backend, resumed_job, succeeded
from mgtscore_cli.origins import origin_of, outstanding
from mgtscore_cli.progress import Pace, share_read, summarise

log = logging.getLogger(__name__)

_SHOW_SECONDS = 0.2


class _Done(NamedTuple):
    files: int = 0
    size: int = 0
    tally: Tally = Tally()
    model: ModelInfo | None = None


class FolderScoring:
    """Each file is a job of its own, so its results are those of scoring it alone."""

    def __init__(self, backend: Backend, corpus: Corpus, folder: OutputFolder) -> None:
        self._backend = backend
        self._corpus = corpus
        self._folder = folder
        self._names = [file.relative for file in corpus.inputs]
        self._running: dict[InputFile, JobStatus] = {}
        self._done = _Done()
        self._counting = Lock()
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
        if self._done.files:
            summarise(self._done.tally, self._done.model, time.monotonic() - started)
        if self._refused:
            raise InputError(
                f"{len(self._refused):,} of {len(new):,} files have no results.",
                "Mend them and run this again: only they will be scored.",
            )

    def _score_all(self, files: list[InputFile]) -> None:
        threads, size = ThreadPoolExecutor(self._backend.jobs_at_once), sum(f.size for f in files)
        try:
            watcher = ThreadPoolExecutor(1).submit(list, threads.map(self._score, files))
            with Meter() as meter:
                pace = Pace(meter)
                while not wait([watcher], _SHOW_SECONDS).done:
                    self._show(pace, len(files), size)
            watcher.result()
        finally:
            threads.shutdown(wait=False, cancel_futures=True)

    def _show(self, pace: Pace, files: int, size: int) -> None:
        """All the files together, with their rows estimated from the bytes read so far."""
        done, running = self._done, self._running.copy()
        rows, read, tally, waiting = done.tally.documents, float(done.size), done.tally, ""
        for file, status in running.items():
            rows, read = rows + status.rows_read, read + file.size * share_read(status)
            tally, waiting = tally + status.tally, waiting or status.waiting
        total = round(rows * size / read) if read else None
        pace.show(tally, total, waiting, f"{done.files:,}/{files:,} files")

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
        with self._counting:
            files, size, tally, _ = self._done
            self._done = _Done(files + 1, size + file.size, tally + status.tally, status.model)
        job.delete()
