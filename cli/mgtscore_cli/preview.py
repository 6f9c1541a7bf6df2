"""`score --sample`: what a run would take and find, from some of its rows."""

import math
import random
import secrets
import time
from collections.abc import Iterator
from datetime import timedelta
from typing import NamedTuple

import click
import numpy as np
import pyarrow as pa

from mgtscore.corpus import Corpus, batch_of, conform, merge_schemas
from mgtscore.corpus.numbering import numbered
from mgtscore.corpus.parts import Part, plan_parts
from mgtscore.corpus.reading import Reading
from mgtscore.errors import InputError
from mgtscore.meter import Meter
from mgtscore_cli.backend import Backend
from mgtscore_cli.progress import follow

# Of a larger corpus, only some parts are read.
_ENOUGH_BYTES = 2 * 2**30
_FEWEST_PARTS = 8
_Z = 1.96


class Sample(NamedTuple):
    documents: pa.RecordBatch
    corpus_rows: int
    share_read: float


def draw(corpus: Corpus, count: int) -> Sample:
    """Uniformly from all that is read, since a corpus is often sorted by its source."""
    parts, chance = _some_parts(corpus), np.random.default_rng(0)
    held: list[pa.RecordBatch] = []
    keys, cutoff, rows, size = np.empty(0), 1.0, 0, sum(part.size for part in parts)
    for batch in numbered(_batches(corpus, parts, size)):
        own, rows = chance.random(len(batch)), rows + len(batch)
        held.append(batch.filter(pa.array(own < cutoff)))
        keys = np.concatenate([keys, own[own < cutoff]])
        if len(keys) >= 2 * count:
            held, keys = _lowest(held, keys, count)
            cutoff = keys.max()
    if not rows:
        raise InputError(f"{corpus.name} has no rows.", "There is nothing to preview.")
    share = size / corpus.stored_bytes
    return Sample(_lowest(held, keys, count)[0][0], round(rows / share), share)


def preview(backend: Backend, sample: Sample) -> None:
    # The first text also pays for loading the weights.
    for documents in batch_of([f"A text to start with, {secrets.token_hex()}."]), sample.documents:
        started = time.monotonic()
        job = backend.upload(iter([documents]))
        try:
            follow(job.watch())
            tally, seconds = job.wait().tally, time.monotonic() - started
        finally:
            job.delete()
    rows, whole = tally.documents, sample.corpus_rows
    low, high = _interval(tally.machine, rows)
    drawn = f"about {whole:,}, drawn from {sample.share_read:.1%} of its bytes"
    lines = [
        f"sample     {rows:,} documents of {f'{whole:,}' if sample.share_read == 1 else drawn}",
        f"machine    {tally.machine / rows:.1%} (95% interval: {low:.1%} to {high:.1%})",
        f"undecided  {tally.undecided / rows:.1%}",
        f"errors     {tally.errors / rows:.1%}",
        f"time       about {timedelta(seconds=round(seconds * whole / rows))} for all, "
        f"at {rows / seconds:,.1f} documents/s",
    ]
    click.echo("\n".join(lines))


def _some_parts(corpus: Corpus) -> list[Part]:
    parts = plan_parts(corpus.inputs)
    random.Random(0).shuffle(parts)
    enough = np.cumsum([part.size for part in parts]).searchsorted(_ENOUGH_BYTES) + 1
    return parts[: max(int(enough), _FEWEST_PARTS)]


def _batches(corpus: Corpus, parts: list[Part], size: int) -> Iterator[pa.RecordBatch]:
    before = 0
    with Meter() as meter:
        for part in parts:
            reading = Reading(part.files, corpus.options, part.span)
            for batch in reading:
                done = before + reading.bytes_read
                meter.update(f"Sampling, {done / max(1, size):.0%}", done, size)
                yield batch
            before += part.size


def _lowest(
    batches: list[pa.RecordBatch], keys: np.ndarray, count: int
) -> tuple[list[pa.RecordBatch], np.ndarray]:
    schema, chosen = merge_schemas(batch.schema for batch in batches), keys.argsort()[:count]
    return [pa.concat_batches([conform(b, schema) for b in batches]).take(chosen)], keys[chosen]


def _interval(found: int, rows: int) -> tuple[float, float]:
    """Wilson's."""
    middle = found + _Z**2 / 2
    spread = _Z * math.sqrt(found * (rows - found) / rows + _Z**2 / 4)
    return max(0, middle - spread) / (rows + _Z**2), (middle + spread) / (rows + _Z**2)
