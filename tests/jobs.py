"""Jobs in this process, on a real store and real workers."""

from contextlib import closing, contextmanager
from threading import Event, Semaphore

import pyarrow as pa
from pyarrow import fs

from commands import eventually
from mgtscore import wire
from mgtscore.corpus import cut_into_shards, documents
from mgtscore.corpus.locations import locate
from mgtscore.uploads import UploadChecksum, shard_checksum
from mgtscore_gateway.jobs.format import Request
from mgtscore_gateway.jobs.manager import JobOptions, Jobs
from mgtscore_gateway.jobs.results import result_batches
from mgtscore_gateway.jobs.uploads import Stored, Upload
from mgtscore_workers.errands import Errand
from mgtscore_workers.shards import score_shard


class Gated:
    """Real workers that hold back every shard after the first few, until they are let go."""

    def __init__(self, pool, passing=2):
        self.pool, self.open, self.asked, self.done = pool, Event(), [], []
        self._passing = Semaphore(passing)

    def __getattr__(self, name):
        return getattr(self.pool, name)

    def score_shard(self, task, errand):
        self.asked.append(task)

        def score(documents, fpr):
            if not self._passing.acquire(blocking=False):
                self.open.wait()
            return self.pool._scorer.score(Errand("late"), documents, fpr)

        try:
            return score_shard(task, self.pool.model(), score)
        finally:
            self.done.append(task)

    def await_halt(self, passing=2):
        eventually(lambda: len(self.asked) == passing + self.state().capacity)

    def let_go(self):
        self.open.set()
        eventually(lambda: len(self.done) == len(self.asked))


@contextmanager
def gateway(store, workers, **options):
    with closing(Jobs(store, workers, JobOptions(**options))) as jobs:
        try:
            yield jobs
        except BaseException:
            getattr(workers, "open", Event()).set()
            raise


def send(jobs, folder, items, only=None):
    """Uploads all its shards or `only` some, and returns what finishes the upload."""
    upload, checksum, number = Upload(jobs, folder), UploadChecksum(), -1
    for number, batch in enumerate(cut_into_shards(documents(items))):
        data = wire.arrow_bytes(batch)
        checksum.add(shard_checksum(data))
        if only is None or number in only:
            upload.put(number, batch, len(data), shard_checksum(data))
    return lambda: upload.finish(Stored(number + 1, checksum.digest()), [])


def submit(jobs, items, **request):
    folder = jobs.open(Request(**request), "texts")
    send(jobs, folder, items)()
    return folder


def ended(jobs, folder):
    return list(jobs.watch(folder))[-1]


def results(folder):
    return pa.Table.from_batches(result_batches(folder))


def stored_files(store):
    filesystem, root = locate(store.location)
    found = filesystem.get_file_info(fs.FileSelector(root, allow_not_found=True, recursive=True))
    paths = [info.path.removeprefix(root) for info in found if info.is_file]
    return [path for path in paths if not path.startswith("/.")]
