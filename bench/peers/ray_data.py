"""Ray Data's `map_batches` over the transformers loop, with an actor on each core."""

import logging
import time

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from mgtscore_workers.engines.samples import sample_texts
from peers.script import Script
from peers.task import Task

_START_SECONDS = 600


class Actor:
    def __init__(self, options, layout):
        self._script = Script("loop", Task(**options), layout._replace(streams=1))
        self._script.score(sample_texts("probe")[:2])

    def __call__(self, batch):
        started = np.full(len(batch), time.time())
        results = self._script.score(batch["text"].to_pylist())
        return pa.table({"id": batch["id"], **results, "started": started})


class RayData:
    """Make it inside `ray_cluster`, which keeps Ray private."""

    def __init__(self, task, layout):
        import ray.data

        self._data, self._task, self._layout = ray.data, task, layout
        context = ray.data.DataContext.get_current()
        context.enable_progress_bars = context.print_on_execution_start = False
        context.wait_for_min_actors_s = _START_SECONDS
        logging.getLogger("ray.data").setLevel(logging.ERROR)

    def score_file(self, source, target):
        """Each run starts its actors anew, so the clock starts with the first batch."""
        table, actors = pq.read_table(source), self._layout.streams
        scored = self._data.from_arrow(_even_blocks(table, actors)).map_batches(
            Actor,
            fn_constructor_args=(self._task.options, self._layout),
            batch_size=None,
            batch_format="pyarrow",
            num_cpus=1,
            compute=self._data.ActorPoolStrategy(size=actors, max_tasks_in_flight_per_actor=1),
        )
        blocks = []
        for block in scored.iter_batches(batch_size=None, batch_format="pyarrow"):
            blocks.append(block)
            # Here, so that stopping the actors isn't timed either.
            if sum(map(len, blocks)) == len(table):
                results = pa.concat_tables(blocks)
                pq.write_table(results.drop_columns("started").sort_by("id"), target)
                seconds = time.time() - results["started"].to_numpy().min()
        return seconds


def _even_blocks(table, count):
    """With about as many characters each, so that no actor waits for another."""
    sizes = [len(text) for text in table["text"].to_pylist()]
    blocks, totals = [[] for _ in range(count)], np.zeros(count)
    for row in np.argsort(sizes)[::-1]:
        blocks[totals.argmin()].append(row)
        totals[totals.argmin()] += sizes[row]
    return [table.take(rows) for rows in blocks if rows]
