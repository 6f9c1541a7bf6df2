"""Finds a peer's fastest thread layout and batch size, once for each model and machine."""

import itertools
import json
import platform
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from mgtscore_workers.engines.builds import built
from mgtscore_workers.engines.devices import core_count
from peers.processor import weight_bits
from peers.script import Layout, load_runtime, padded, sorted_batches

BATCH_TOKENS = (1, 512, 1024, 2048)
_TRIAL_SECONDS = 1


def ranked_layouts(name, task, texts, retune=False):
    """The fastest first."""

    def tune(path):
        print(f"Tuning the peer `{name}`. This is done once.", file=sys.stderr)
        path.write_text(json.dumps(list(_trials(name, task, task.windows(texts)))))

    machine = f"{platform.machine()}-int{weight_bits()}-{core_count()}"
    path = task.checkpoint.build_path(f"peer-{name}-tuning-{machine}.json")
    if retune:
        path.unlink(missing_ok=True)
    trials = sorted(json.loads(built(path, tune).read_text()), reverse=True)
    return [Layout(*layout) for _, layout in trials]


def _trials(name, task, windows):
    # A trial reads too few windows to average over lengths, so all take those around the usual one.
    windows.sort(key=len)
    ends = np.cumsum(list(map(len, windows)))
    low, high = ends.searchsorted([0.45 * ends[-1], 0.55 * ends[-1]])
    usual, cores = windows[low : high + 1], core_count()
    for threads in sorted({each for each in (1, 2, 4, cores) if cores % each == 0}):
        forward = load_runtime(name, task, cores // threads, threads)
        for batch_tokens in BATCH_TOKENS:
            layout = Layout(cores // threads, threads, batch_tokens)
            rows = next(sorted_batches(usual, batch_tokens))
            batch = padded([usual[row] for row in rows], task.checkpoint.pad_id)
            with ThreadPoolExecutor(layout.streams) as streams:
                rates = streams.map(_rate, itertools.repeat(forward), [batch] * layout.streams)
                yield sum(rates), layout


def _rate(forward, batch):
    """One stream's tokens a second."""
    forward(*batch)
    started, runs = time.perf_counter(), 0
    while (seconds := time.perf_counter() - started) < _TRIAL_SECONDS:
        forward(*batch)
        runs += 1
    return runs * int(batch[1].sum()) / seconds
