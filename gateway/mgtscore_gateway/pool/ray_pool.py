"""Preparers and encoders as Ray actors."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from threading import Condition, Lock
from typing import Any

import pyarrow as pa
import ray
from ray.exceptions import RayError, RayTaskError

from mgtscore.errors import MgtscoreError, UnavailableError, first_line
from mgtscore.records import ModelInfo, Tally
from mgtscore_gateway.pool.plan import Reservation, plan_actors
from mgtscore_workers.actors import Call, EncoderActor, PreparerActor
from mgtscore_workers.detectors.judge import Judge
from mgtscore_workers.detectors.judge_loading import given_thresholds, warn_of_weak_promises
from mgtscore_workers.options import ModelOptions
from mgtscore_workers.shards import Shard

log = logging.getLogger(__name__)

_PLACEMENT_SECONDS = 60
_POLL_SECONDS = 0.2
_RETRIES = 3
_SHARDS_PER_PREPARER = 4
# Calls mostly wait, so an actor takes as many as the gateway can have open.
_CALLS_PER_ACTOR = 256


class RayPool:
    def __init__(
        self,
        options: ModelOptions,
        redis_url: str | None,
        encoders: int | None,
        preparers: int | None,
    ) -> None:
        if (folder := Path(options.model).expanduser()).is_dir():
            # Workers have another working folder.
            options = replace(options, model=str(folder.absolute()))
        thresholds = given_thresholds(options)
        plan = plan_actors(_nodes(), encoders, preparers)
        self.has_cache = redis_url is not None
        self.capacity = _SHARDS_PER_PREPARER * max(len(plan.preparers), len(plan.encoders))
        self._shards_per_preparer = -(-self.capacity // len(plan.preparers))
        self._encoders = [
            self._start(EncoderActor, reservation, options, thresholds, device)
            for device, reservation in plan.encoders
        ]
        self._preparers = [
            self._start(PreparerActor, reservation, options, thresholds, redis_url)
            for reservation in plan.preparers
        ]
        self._open_calls: dict[Any, int] = {}
        self._call: Call | None = None
        self._judge: Judge
        self._loading = Lock()
        self._counting = Condition()
        self._closed = False

    def model(self, fpr: float | None = None) -> ModelInfo:
        model = self._loaded().model
        return self._judge.describe(model, fpr)

    def score(self, documents: pa.RecordBatch, fpr: float | None = None) -> pa.RecordBatch:
        call = self._loaded()
        with self._least_busy() as preparer, _explained():
            return self._get(preparer.score.remote(call, documents, fpr))

    def score_shard(self, shard: Shard) -> Tally:
        call = self._loaded()
        with self._least_busy() as preparer, _explained():
            method = preparer.score_shard.options(concurrency_group="shards")
            tally: Tally = self._get(method.remote(call, shard))
        return tally

    def end(self, run_id: str) -> None:
        for encoder in self._encoders:
            encoder.end.remote(run_id)

    def has_nodes(self) -> bool:
        return any(node.get("CPU") for node in _nodes())

    def close(self) -> None:
        """Get every thread out of Ray. The actors end with the connection, which closes next."""
        self._closed = True
        with self._loading, self._counting:
            self._counting.wait_for(lambda: not any(self._open_calls.values()))

    def _start(self, actor: type, reservation: Reservation, *arguments: object) -> Any:
        # Ray takes its threads in turn, and each keeps the memory of its largest call.
        few_threads: dict[str, Any] = {"concurrency_groups": {"shards": self._shards_per_preparer}}
        return (
            ray.remote(**few_threads)(actor)
            .options(
                num_cpus=reservation.cpus,
                num_gpus=reservation.gpus,
                max_restarts=-1,
                max_task_retries=_RETRIES,
                max_concurrency=_CALLS_PER_ACTOR + self.capacity,
            )
            .remote(*arguments)
        )

    def _loaded(self) -> Call:
        """After a failure the next call tries again, as its cause may have been mended."""
        with self._loading, _explained():
            if self._call is None:
                self._encoders = self._placed(self._encoders, "encoder")
                first, *others = self._encoders
                loading = first.load.remote(None)
                self._preparers = self._placed(self._preparers, "preparer")
                model, self._judge = self._get(loading)
                for loading in [actor.load.remote(model) for actor in (*others, *self._preparers)]:
                    self._get(loading)
                self._open_calls = dict.fromkeys(self._preparers, 0)
                self._call = Call(model, self._encoders)
                warn_of_weak_promises(self._judge, model)
            return self._call

    @contextmanager
    def _least_busy(self) -> Iterator[Any]:
        with self._counting:
            preparer = min(self._open_calls, key=self._open_calls.__getitem__)
            self._open_calls[preparer] += 1
        try:
            yield preparer
        finally:
            with self._counting:
                self._open_calls[preparer] -= 1
                self._counting.notify_all()

    def _placed(self, actors: list[Any], kind: str) -> list[Any]:
        """Those that Ray has found room for. The others would wait for ever, and silently."""
        pings = {actor.__ray_ready__.remote(): actor for actor in actors}
        waiting = self._wait(list(pings), _PLACEMENT_SECONDS)
        if len(waiting) == len(pings):
            raise UnavailableError(
                f"Ray found no room for any {kind} in {_PLACEMENT_SECONDS} s.",
                "Free some of the cluster's resources, or add a node.",
            )
        for ping in waiting:
            ray.kill(pings.pop(ping))
        if waiting:
            log.warning("Ray has room for only %d of %d %ss.", len(pings), len(actors), kind)
        return list(pings.values())

    def _get(self, reply: Any) -> Any:
        self._wait([reply])
        return ray.get(reply)

    def _wait(self, replies: list[Any], seconds: float = math.inf) -> list[Any]:
        """Those still missing after `seconds`."""
        deadline = time.monotonic() + seconds
        while replies and time.monotonic() < deadline:
            if self._closed:
                raise UnavailableError("The gateway is stopping.", "Try again when it is back.")
            _, replies = ray.wait(replies, num_returns=len(replies), timeout=_POLL_SECONDS)
        return replies


def _nodes() -> list[dict[str, float]]:
    return [node["Resources"] for node in ray.nodes() if node["Alive"]]


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except RayError as error:
        cause: BaseException = error
        while isinstance(cause, RayTaskError):
            cause = cause.cause
        if isinstance(cause, MgtscoreError):
            raise cause from None
        raise UnavailableError(
            f"A Ray worker failed: {first_line(cause)}.",
            "If it ran out of memory, lower --encoders.",
        ) from error
