"""Scores a corpus into one file, or into a folder of one file for each of its own."""

import logging
import time
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

from mgtscore.corpus import Corpus, write_batches
from mgtscore.corpus.files import InputFile
from mgtscore.corpus.output import remove_drafts
from mgtscore.corpus.output_folder import OutputFolder, result_name
from mgtscore.errors import InputError, MgtscoreError
from mgtscore.meter import Meter
from mgtscore.records import JobStatus, Tally
from mgtscore_cli.backend import Backend, digest, resumed_job, succeeded
from mgtscore_cli.progress import Pace, follow, summarise, uploading

log = logging.getLogger(__name__)

_SHOW_SECONDS = 0.2
_MOST_WRITERS = 32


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
    summarise(status, seconds if done_before * 2 <= status.rows_read else None)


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
        new = self._new_files()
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

    def _new_files(self) -> list[InputFile]:
        present = self._folder.results()

        def is_new(file: InputFile) -> bool:
            is_present = result_name(file.relative) in present
            return not is_present or self._folder.read_note(_note(file)) != self._origin(file)

        inputs = self._corpus.inputs
        with ThreadPoolExecutor(_MOST_WRITERS) as threads:
            return [
                file for file, new in zip(inputs, threads.map(is_new, inputs), strict=True) if new
            ]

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
            return
        finally:
            self._running.pop(file, None)
        assert status.model
        self._folder.claim(status.model, self._names)
        self._folder.write(file.relative, job.batches())
        self._folder.write_note(_note(file), self._origin(file))
        self._finished.append((file, status))
        job.delete()

    def _origin(self, file: InputFile) -> dict[str, object]:
        options = digest(self._corpus.options)
        return {"size": file.size, "modified": file.modified, "options": options}


def _note(file: InputFile) -> str:
    return f"files/{file.relative}.note"
