"""The two kinds of Ray actor. Each loads its model on first use, and so again after a restart."""

import logging
import socket
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from threading import Lock
from typing import Any

import pyarrow as pa
import ray

from mgtscore.errors import ModelError
from mgtscore.records import ModelInfo, Tally
from mgtscore_workers.cache.redis_cache import RedisCache
from mgtscore_workers.detectors import Detector, load_detector
from mgtscore_workers.detectors.judge import Judge
from mgtscore_workers.detectors.judge_loading import load_judge
from mgtscore_workers.detectors.thresholds import Thresholds
from mgtscore_workers.encoder import Encoded, Encoder
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.engines.engine import engine_name
from mgtscore_workers.engines.tokenizer import Tokenized
from mgtscore_workers.options import ModelOptions
from mgtscore_workers.pipeline import Pipeline
from mgtscore_workers.precision import resolve_precision
from mgtscore_workers.shards import Shard, score_shard


@dataclass(frozen=True)
class Call:
    """What every call carries, so that an actor keeps nothing that a restart would lose."""

    model: ModelInfo
    encoders: list[Any]


class EncoderActor:
    def __init__(
        self, options: ModelOptions, thresholds: Thresholds | None, device: Device
    ) -> None:
        self._options = options
        self._thresholds = thresholds
        self._device = device
        # Ray passes this on to the gateway, whose user wonders why a first start takes long.
        logging.basicConfig(format="%(message)s")
        logging.getLogger(__package__).setLevel(logging.INFO)
        self._encoder: Encoder | None = None
        self._judge: Judge
        self._lock = Lock()

    def load(self, agreed: ModelInfo | None) -> tuple[ModelInfo, Judge]:
        """The first encoder settles the model. The others prove that they have the same."""
        encoder = self._loaded(agreed)
        with _naming_host():
            encoder.lanes()
        return self._judge.describe(encoder.info), self._judge

    def encode(
        self, model: ModelInfo, keys: list[bytes], documents: list[Tokenized], run_id: str | None
    ) -> list[Encoded]:
        return self._loaded(model).encode(keys, documents, run_id)

    def end(self, run_id: str) -> None:
        if self._encoder:
            self._encoder.end(run_id)

    def _loaded(self, agreed: ModelInfo | None) -> Encoder:
        with self._lock, _naming_host():
            if self._encoder is None:
                detector = load_detector(self._options)
                self._judge = load_judge(detector, self._options, self._thresholds)
                if agreed:
                    _require_same(detector, self._judge, agreed)
                    precision = agreed.precision
                    _require_engine(engine_name(self._device, precision), agreed)
                else:
                    precision = resolve_precision(self._options.precision, detector, self._device)
                self._encoder = Encoder(detector, self._device, precision)
            return self._encoder


class PreparerActor:
    def __init__(
        self, options: ModelOptions, thresholds: Thresholds | None, redis_url: str | None
    ) -> None:
        self._options = options
        self._thresholds = thresholds
        self._cache = RedisCache(redis_url) if redis_url else None
        self._pipeline: Pipeline | None = None
        self._lock = Lock()

    def load(self, model: ModelInfo) -> None:
        self._loaded(model)

    def score(self, call: Call, documents: pa.RecordBatch, fpr: float | None) -> pa.RecordBatch:
        return self._loaded(call.model).score(documents, partial(_encode, call, None), fpr).results

    def score_shard(self, call: Call, shard: Shard) -> Tally:
        return score_shard(shard, self._loaded(call.model), partial(_encode, call, shard.run_id))

    def _loaded(self, model: ModelInfo) -> Pipeline:
        with self._lock, _naming_host():
            if self._pipeline is None:
                detector = load_detector(self._options)
                judge = load_judge(detector, self._options, self._thresholds)
                _require_same(detector, judge, model)
                self._pipeline = Pipeline(detector, judge, model.fingerprint, self._cache)
            return self._pipeline


def _encode(
    call: Call, run_id: str | None, keys: Sequence[bytes], documents: Sequence[Tokenized]
) -> list[Encoded]:
    """Equal inputs meet at one encoder, whichever preparers send them."""
    shares: defaultdict[int, dict[bytes, Tokenized]] = defaultdict(dict)
    for key, document in zip(keys, documents, strict=True):
        shares[int.from_bytes(key[:4]) % len(call.encoders)][key] = document
    replies = [
        call.encoders[index].encode.remote(call.model, list(share), list(share.values()), run_id)
        for index, share in shares.items()
    ]
    answers: dict[bytes, Encoded] = {}
    for share, reply in zip(shares.values(), ray.get(replies), strict=True):
        answers.update(zip(share, reply, strict=True))
    return [answers[key] for key in keys]


def _require_same(detector: Detector, judge: Judge, agreed: ModelInfo) -> None:
    if not judge.describe(detector.describe(agreed.engine, agreed.precision)).scores_like(agreed):
        raise ModelError(
            f"Its copy of {agreed.name}, of its thresholds or of the text libraries differs "
            "from the others'.",
            "Give every node the same files and versions, and restart the gateway.",
        )


def _require_engine(engine: str, agreed: ModelInfo) -> None:
    if engine != agreed.engine:
        raise ModelError(
            f"Its processor needs the engine {engine}, and the others run {agreed.engine}.",
            "Use nodes of one kind, or --precision fp32.",
        )


@contextmanager
def _naming_host() -> Iterator[None]:
    try:
        yield
    except ModelError as error:
        cause = f"The worker on {socket.gethostname()} can't use the model. {error.cause}"
        raise ModelError(cause, error.remedy) from None
