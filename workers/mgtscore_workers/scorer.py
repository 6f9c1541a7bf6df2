"""Loads the stages of scoring, and proves that they are the ones that the other workers have."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

import pyarrow as pa

from mgtscore.errors import ModelError
from mgtscore.records import ModelInfo
from mgtscore.thresholds import Thresholds
from mgtscore_workers.cache.redis_cache import RedisCache
from mgtscore_workers.detectors import load_detector
from mgtscore_workers.detectors.judge_loading import load_judge
from mgtscore_workers.encoder import Encoder
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.errands import Errand
from mgtscore_workers.options import ModelOptions
from mgtscore_workers.pipeline import Pipeline, Scored
from mgtscore_workers.precision import resolve_precision


@dataclass(frozen=True)
class Setup:
    """What all the workers of a pool are started with."""

    options: ModelOptions
    thresholds: Thresholds | None
    redis_url: str | None
    stall_seconds: float


class Stages:
    """A detector and its judge, from which either stage is made."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._detector = load_detector(setup.options)
        self.judge = load_judge(self._detector, setup.options, setup.thresholds)

    def encoder(self, device: Device, agreed: ModelInfo | None) -> Encoder:
        """The first encoder settles the precision."""
        if agreed is None:
            precision = resolve_precision(self._setup.options.precision, self._detector, device)
            return Encoder(self._detector, device, precision)
        self._require_same(agreed)
        engine = self._detector.runner.engine_name(device, agreed.precision)
        if engine != agreed.engine:
            raise ModelError(
                f"Its device needs the engine {engine}, and the others run {agreed.engine}.",
                "Choose one kind with --device.",
            )
        return Encoder(self._detector, device, agreed.precision)

    def pipeline(self, agreed: ModelInfo) -> Pipeline:
        self._require_same(agreed)
        url = self._setup.redis_url
        return Pipeline(
            self._detector, self.judge, agreed.fingerprint, RedisCache(url) if url else None
        )

    def _require_same(self, agreed: ModelInfo) -> None:
        own = self._detector.describe(agreed.engine, agreed.precision)
        require_same(self.judge.describe(own), agreed)


def require_same(own: ModelInfo, agreed: ModelInfo) -> None:
    if own.version != agreed.version:
        raise ModelError(
            f"Its copy of {agreed.name}, of its thresholds or of the text libraries differs "
            "from the others'.",
            "Give every node the same files and versions, and restart the gateway.",
        )


class Scorer:
    """Both stages in this process."""

    def __init__(self, setup: Setup, device: Device, agreed: ModelInfo | None = None) -> None:
        stages = Stages(setup)
        self.judge = stages.judge
        self.encoder = stages.encoder(device, agreed)
        self.model = self.judge.describe(self.encoder.info)
        self._pipeline = stages.pipeline(self.model)

    def score(self, errand: Errand, documents: pa.RecordBatch, fpr: float | None) -> Scored:
        return self._pipeline.score(documents, partial(self.encoder.encode, errand), fpr)


@contextmanager
def open_scorer(setup: Setup, device: Device, agreed: ModelInfo | None) -> Iterator[Scorer]:
    yield Scorer(setup, device, agreed)
