"""The one scoring path: documents in, results out, for a laptop, an online call or a job."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from itertools import compress
from typing import NamedTuple, Protocol

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from mgtscore.corpus import DOCUMENT_SCHEMA
from mgtscore.records import Tally
from mgtscore.results import RESULT_SCHEMA
from mgtscore_workers.detectors import Detector
from mgtscore_workers.detectors.detector import Encoding
from mgtscore_workers.detectors.judge import Judge
from mgtscore_workers.encoder import Encoded
from mgtscore_workers.engines.tokenizer import Tokenized
from mgtscore_workers.stopwatch import Stopwatch

Encode = Callable[[Sequence[bytes], Tokenized], Encoded]
"""Sends documents, with their keys, to an encoder in this process or elsewhere."""

_KEY_BYTES = 20


class Cache(Protocol):
    def get(self, keys: Sequence[bytes]) -> dict[bytes, Encoding]: ...

    def put(self, entries: Mapping[bytes, Encoding]) -> None: ...


class Scored(NamedTuple):
    results: pa.RecordBatch
    tally: Tally


class Pipeline:
    def __init__(
        self, detector: Detector, judge: Judge, fingerprint: str, cache: Cache | None
    ) -> None:
        self._detector = detector
        self._judge = judge
        self._fingerprint = fingerprint.encode()
        self._cache = cache

    def score(self, documents: pa.RecordBatch, encode: Encode, fpr: float | None) -> Scored:
        """One result row for each document, in order."""
        watch = Stopwatch()
        with watch.stage("prepare"):
            texts = documents["text"].fill_null("").to_pylist()
            prepared = self._detector.prepare(texts)
            doubts = self._judge.doubts(prepared.repaired)
            skipped = list(map(self._judge.skips, doubts))
            keys = [
                b"" if skip else self._key(each)
                for each, skip in zip(prepared.inputs, skipped, strict=True)
            ]
            inputs = {key: each for key, each in zip(keys, prepared.inputs, strict=True) if key}
        with watch.stage("cache"):
            cached = self._cache.get(list(inputs)) if self._cache and inputs else {}
        missed = {key: text for key, text in inputs.items() if key not in cached}
        encoded, new_tokens = self._encode(missed, encode, watch)
        encodings = cached | encoded

        with watch.stage("finish"):
            rows = [row for row, key in enumerate(keys) if key in encodings]
            scored = self._detector.finish(
                prepared.measures[rows], [encodings[keys[row]] for row in rows]
            )
            scored = _spread(scored, [key in encodings for key in keys])
            judged = self._judge.verdicts(documents, scored["score"].to_pylist(), doubts, fpr)
            verdicts = judged["verdict"].to_pylist()
            known_errors = documents["error"].to_pylist()
            errors = [
                None if verdict else known or _why_unread(text)
                for verdict, text, known in zip(verdicts, texts, known_errors, strict=True)
            ]
            results = _results(documents, scored, judged, pa.array(errors, pa.string()))
        hits = sum(key in cached for key in keys)
        tally = Tally(
            documents=len(keys),
            errors=verdicts.count(None),
            skipped=sum(skipped),
            cache_hits=hits,
            duplicates=len(rows) - hits - len(new_tokens),
            encoded=len(new_tokens),
            tokens=sum(new_tokens),
            machine=verdicts.count("machine"),
            undecided=verdicts.count("undecided"),
            seconds=watch.seconds,
        )
        return Scored(results, tally)

    def _key(self, model_input: str) -> bytes:
        """Empty for an input that isn't worth reading."""
        if not model_input or model_input.isspace():
            return b""
        return hashlib.sha256(self._fingerprint + model_input.encode()).digest()[:_KEY_BYTES]

    def _encode(
        self, inputs: dict[bytes, str], encode: Encode, watch: Stopwatch
    ) -> tuple[dict[bytes, Encoding], list[int]]:
        """The readable inputs' encodings, and the tokens of each one that the model was run for."""
        with watch.stage("tokenize"):
            tokenized = self._detector.tokenize(list(inputs.values()))
        readable = tokenized.counts > 0
        keys, documents = list(compress(inputs, readable)), tokenized.where(readable)
        if not documents:
            return {}, []
        encodings, new, seconds = encode(keys, documents)
        watch.add("encode", seconds)
        if self._cache and new:
            with watch.stage("cache"):
                self._cache.put({key: encodings[key] for key in new})
        return encodings, self._detector.finish(
            np.zeros((len(new), self._detector.measure_count)), [encodings[key] for key in new]
        )["tokens"].to_pylist()


def _why_unread(text: str) -> str:
    if text.strip():
        return "The text is empty once preprocessed: the model can read nothing in it."
    return "The text is empty."


def _spread(scored: pa.RecordBatch, has_score: list[bool]) -> pa.RecordBatch:
    """The scored rows in their places, with nulls between them."""
    mask = pa.array(has_score, pa.bool_())
    positions = pc.subtract(pc.cumulative_sum(mask.cast(pa.int64())), 1)
    return scored.take(pc.if_else(mask, positions, None))


def _results(
    documents: pa.RecordBatch, scored: pa.RecordBatch, judged: pa.RecordBatch, errors: pa.Array
) -> pa.RecordBatch:
    found = _columns(scored) | _columns(judged) | {"id": documents["id"], "error": errors}
    labels = _columns(documents.drop_columns(DOCUMENT_SCHEMA.names))
    return pa.record_batch({name: found[name] for name in RESULT_SCHEMA.names} | labels)


def _columns(batch: pa.RecordBatch) -> dict[str, pa.Array]:
    return dict(zip(batch.schema.names, batch.columns, strict=True))
