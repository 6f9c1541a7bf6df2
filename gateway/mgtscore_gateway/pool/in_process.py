"""A preparer and an encoder in this process: quick to start, and enough for one machine."""

from functools import partial

import pyarrow as pa

from mgtscore.records import ModelInfo, Tally
from mgtscore_workers.cache.redis_cache import RedisCache
from mgtscore_workers.detectors import load_detector
from mgtscore_workers.detectors.judge_loading import (
    given_thresholds,
    load_judge,
    warn_of_weak_promises,
)
from mgtscore_workers.encoder import Encoder
from mgtscore_workers.engines.devices import local_device
from mgtscore_workers.options import ModelOptions
from mgtscore_workers.pipeline import Pipeline
from mgtscore_workers.precision import resolve_precision
from mgtscore_workers.shards import Shard, score_shard


class InProcessPool:
    def __init__(self, options: ModelOptions, redis_url: str | None) -> None:
        thresholds = given_thresholds(options)
        detector, device = load_detector(options), local_device()
        self._judge = load_judge(detector, options, thresholds)
        precision = resolve_precision(options.precision, detector, device)
        cache = RedisCache(redis_url) if redis_url else None
        self._encoder = Encoder(detector, device, precision)
        self._pipeline = Pipeline(detector, self._judge, self._encoder.info.fingerprint, cache)
        self.has_cache = cache is not None
        # One shard is prepared while the others fill the lanes.
        self.capacity = 3 + device.lanes // 4
        warn_of_weak_promises(self._judge, self.model())

    def model(self, fpr: float | None = None) -> ModelInfo:
        return self._judge.describe(self._encoder.info, fpr)

    def score(self, documents: pa.RecordBatch, fpr: float | None = None) -> pa.RecordBatch:
        encode = partial(self._encoder.encode, run_id=None)
        return self._pipeline.score(documents, encode, fpr).results

    def score_shard(self, shard: Shard) -> Tally:
        encode = partial(self._encoder.encode, run_id=shard.run_id)
        return score_shard(shard, self._pipeline, encode)

    def end(self, run_id: str) -> None:
        self._encoder.end(run_id)

    def has_nodes(self) -> bool:
        return True

    def close(self) -> None:
        self._encoder.close()
