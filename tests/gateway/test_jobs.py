import json
from contextlib import closing
from threading import Event

import pyarrow as pa
import pytest

import tiny_models
from commands import eventually
from mgtscore.corpus import documents
from mgtscore.errors import InputError, JobError, NotFoundError
from mgtscore.records import JobState
from mgtscore_gateway.jobs.manager import Jobs
from mgtscore_gateway.jobs.results import result_batches
from mgtscore_workers.detectors.thresholds import (
    THRESHOLDS_FILE,
    Tail,
    Thresholds,
    write_thresholds,
)
from mgtscore_workers.store import Store
from scoring import local_pool, scores, texts

TEXTS = texts(1500)


class Gated:
    """A real pool that holds back every shard after its first two."""

    def __init__(self, pool):
        self.model, self.end, self.capacity = pool.model, pool.end, pool.capacity
        self.pool, self.open, self.asked = pool, Event(), []

    def score_shard(self, shard):
        self.asked.append(shard.input)
        if len(self.asked) > 2:
            self.open.wait()
        return self.pool.score_shard(shard)


@pytest.fixture
def store(tmp_path):
    return Store(str(tmp_path / "jobs"))


@pytest.fixture
def pool(model):
    with local_pool(model) as pool:
        yield pool


@pytest.fixture
def halfway(store, pool):
    gated = Gated(pool)
    with closing(Jobs(store, gated)) as jobs:
        job = jobs.submit(documents(TEXTS), "texts")
        eventually(lambda: len(gated.asked) == 2 + pool.capacity)
        yield jobs, job.id, gated
    gated.open.set()


def ended(jobs, job_id):
    return list(jobs.watch(job_id))[-1]


def results(jobs, job_id):
    return pa.Table.from_batches(result_batches(jobs.folder(job_id)))


def test_equal_inputs_are_encoded_once_without_redis(store, pool, model):
    with closing(Jobs(store, pool)) as jobs:
        status = ended(jobs, jobs.submit(documents(TEXTS * 2), "texts").id)
        table = results(jobs, status.id)
    assert (status.tally.encoded, status.tally.duplicates) == (1500, 1500)
    assert table["id"].to_pylist() == [str(row) for row in range(3000)]
    assert table["score"].to_pylist() == pytest.approx(scores(model, TEXTS) * 2, abs=1e-6)
    recorded = json.loads(table.schema.metadata[b"mgtscore"])["model"]
    assert recorded == vars(pool.model()) | {"languages": []}
    assert store.names(f"{status.id}/input") == []


def test_only_so_many_shards_are_in_flight(halfway, pool):
    jobs, job_id, gated = halfway
    assert jobs.folder(job_id).manifest().shards > len(gated.asked) == 2 + pool.capacity
    with pytest.raises(JobError, match="still running"):
        results(jobs, job_id)


def test_the_next_gateway_finishes_a_job_without_repeating_it(halfway, store, pool, model):
    jobs, job_id, _ = halfway
    jobs.close()
    again = Gated(pool)
    again.open.set()
    with closing(Jobs(store, again)) as successor:
        successor.resume()
        assert ended(successor, job_id).tally.documents == len(TEXTS)
        found = results(successor, job_id)["score"].to_pylist()
    assert found == pytest.approx(scores(model, TEXTS), abs=1e-6)
    assert len(again.asked) == successor.folder(job_id).manifest().shards - 2


def test_a_job_never_mixes_two_models_and_goes_on_with_its_own(halfway, store, pool, model):
    jobs, job_id, _ = halfway
    jobs.close()
    with local_pool(model, preprocess="none") as other, closing(Jobs(store, other)) as successor:
        successor.resume()
        assert "have changed since the job began" in ended(successor, job_id).error
    with closing(Jobs(store, pool)) as mended:
        mended.resume()
        status = ended(mended, job_id)
    assert (status.state, status.error, status.tally.documents) == ("succeeded", "", len(TEXTS))


def test_a_resumed_job_keeps_its_rate_and_refuses_other_thresholds(store, tmp_path):
    def calibrate(count):
        write_thresholds(model / THRESHOLDS_FILE, Thresholds(Tail.of(scores(model, TEXTS[:count]))))

    model = tiny_models.save(tmp_path / "model")
    calibrate(200)
    with local_pool(model, fpr=0.4) as pool:
        gated, began_with = Gated(pool), pool.model()
        with closing(Jobs(store, gated)) as jobs:
            job = jobs.submit(documents(TEXTS), "texts")
            eventually(lambda: len(gated.asked) == 2 + pool.capacity)
    gated.open.set()
    calibrate(150)
    with local_pool(model, fpr=0.4) as pool, closing(Jobs(store, pool)) as jobs:
        jobs.resume()
        assert "thresholds or settings have changed" in ended(jobs, job.id).error
    calibrate(200)
    with local_pool(model, fpr=0.02) as pool, closing(Jobs(store, pool)) as jobs:
        jobs.resume()
        assert ended(jobs, job.id).model == began_with
        rows = [row for row in results(jobs, job.id).to_pylist() if not row["reason"]]
    assert len(rows) > 100
    assert all((r["verdict"] == "machine") == (r["score"] > began_with.threshold) for r in rows)


def test_a_second_gateway_leaves_a_running_job_alone_but_can_cancel_it(halfway, store, pool):
    jobs, job_id, gated = halfway
    idle = Gated(pool)
    with closing(Jobs(store, idle)) as second:
        second.resume()
        assert second.cancel(job_id).state is JobState.CANCELLED
    gated.open.set()
    eventually(lambda: not store.names(f"{job_id}/input"))
    assert jobs.get(job_id).state is JobState.CANCELLED
    assert idle.asked == []


def test_a_late_worker_does_not_bring_back_a_deleted_job(halfway, store):
    jobs, job_id, gated = halfway
    jobs.delete(job_id)
    gated.open.set()
    ended(jobs, other := jobs.submit(documents(TEXTS[:1]), "after").id)
    assert store.names() == [other]


def test_a_request_makes_one_job_and_a_broken_one_can_be_retried(store, pool):
    def broken():
        yield from documents(TEXTS)
        raise InputError("The upload broke off.")

    with closing(Jobs(store, pool)) as jobs:
        with pytest.raises(InputError):
            jobs.submit(broken(), "texts", "request")
        (failed,) = jobs.list()
        assert (failed.state, failed.error) == (JobState.FAILED, "The upload broke off.")
        assert store.names(f"{failed.id}/input") == []
        assert jobs.submit(documents(TEXTS[:3]), "texts", "request").id == failed.id
        assert jobs.submit(documents(TEXTS[:9]), "texts", "request").rows_read == 3
        assert ended(jobs, failed.id).state is JobState.SUCCEEDED
        assert results(jobs, failed.id).num_rows == 3


def test_labels_that_appear_late_are_kept(store, pool):
    batches = [*documents(TEXTS[:1]), *documents([{"text": TEXTS[1], "label": "human"}])]
    with closing(Jobs(store, pool)) as jobs:
        job = ended(jobs, jobs.submit(batches, "texts").id)
        assert results(jobs, job.id)["label"].to_pylist() == [None, "human"]


@pytest.mark.parametrize("job_id", ["", ".", "../jobs", "0" * 16])
def test_only_a_real_job_can_be_deleted(store, pool, job_id):
    with closing(Jobs(store, pool)) as jobs, pytest.raises(NotFoundError):
        jobs.delete(job_id)
