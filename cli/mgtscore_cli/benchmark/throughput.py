"""Times jobs that are sized to last a given time."""

import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from itertools import cycle, islice

import pyarrow as pa
import pyarrow.compute as pc

from mgtscore import Client, Job, ReadOptions
from mgtscore.errors import InputError, MgtscoreError
from mgtscore_cli.benchmark.report import Throughput
from mgtscore_cli.benchmark.texts import Texts

OVERHEAD = "overhead"

_FIRST_DOCUMENTS = 2
_GROWTH = 4
# The trial jobs grow until one takes this share of the real one's time.
_TRIAL_SHARE = 0.06
_MOST_BYTES = 256 * 2**20
_ROW_BYTES = 100
_IDLE_WORKERS = 0.5


class Jobs:
    def __init__(self, client: Client, texts: Texts) -> None:
        self._client, self._texts = client, texts
        room = min(_MOST_BYTES, client.info().max_upload_bytes // 2)
        self._most = max(1, int(room / (texts.mean_bytes + _ROW_BYTES)))
        self._cached: list[str] = []

    def cold(self, seconds: float) -> Throughput:
        def fresh(documents: int) -> list[str]:
            self._cached = self._texts.take(documents)
            return self._cached

        self._timed(fresh(min(_FIRST_DOCUMENTS, self._most)))  # It may load the weights.
        return self._lasting(seconds, fresh, _FIRST_DOCUMENTS)

    def warm(self, seconds: float) -> Throughput:
        """The last cold job's texts, over and over: once would time little but the job's start."""
        cached = self._cached
        return self._lasting(seconds, lambda count: list(islice(cycle(cached), count)), len(cached))

    def _lasting(
        self, seconds: float, take: Callable[[int], list[str]], documents: int
    ) -> Throughput:
        while True:
            trial = self._timed(take(min(documents, self._most)))
            if trial.seconds >= seconds or documents >= self._most:
                return trial
            if trial.seconds >= seconds * _TRIAL_SHARE:
                break
            documents *= _GROWTH
        # A short job spends much of its time starting, so its pace may prove far too low.
        while trial.seconds < seconds / 2 and trial.documents < self._most:
            trial = self._timed(take(min(int(trial.documents_per_second * seconds), self._most)))
        return trial

    def _timed(self, texts: list[str]) -> Throughput:
        documents = pa.table({"text": texts})
        started = time.perf_counter()
        with scored(self._client, documents) as job:
            tally = job.wait().tally
            tokens = sum(pc.sum(batch["tokens"]).as_py() or 0 for batch in job.batches())
            seconds = time.perf_counter() - started
        if tally.errors == tally.documents > _FIRST_DOCUMENTS:
            raise InputError("No text could be scored.", "`mgtscore score` says why, row by row.")
        stages = asdict(tally.seconds)
        return Throughput(
            documents=tally.documents,
            seconds=seconds,
            documents_per_second=tally.documents / seconds,
            tokens_per_second=tokens / seconds,
            encoded_tokens_per_second=tally.tokens / seconds,
            encoded=tally.encoded,
            duplicates=tally.duplicates,
            cache_hits=tally.cache_hits,
            errors=tally.errors,
            stage_seconds=stages,
            bottleneck=bottleneck(stages, seconds),
        )


def bottleneck(stages: dict[str, float], seconds: float) -> str:
    """The busiest stage, unless the workers mostly waited for the client, network or gateway."""
    if sum(stages.values()) < _IDLE_WORKERS * seconds:
        return OVERHEAD
    return max(stages, key=stages.__getitem__)


@contextmanager
def scored(client: Client, documents: pa.Table) -> Iterator[Job]:
    """Their job, which is deleted whatever happens."""
    request_id = f"bench-{secrets.token_hex(16)}"
    try:
        job = client.submit(documents, ReadOptions("text"), request_id=request_id)
        yield job
        job.delete()
    except BaseException:
        # It is looked up, as Ctrl-C may have come before its id did.
        with suppress(MgtscoreError):
            for left in (each for each in client.jobs() if each.request_id == request_id):
                client.job(left.id).delete()
        raise
