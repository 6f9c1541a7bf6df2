"""Each peer lives in a process of its own, so that none shares a thread pool or a Ray."""

import os
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from multiprocessing import get_context
from pathlib import Path

from peers import TITLES
from peers.script import Script
from peers.task import Task
from peers.tuning import ranked_layouts

_stack = ExitStack()
_peer = None


class Peer:
    def __init__(self, name, process, layout):
        self.name, self.title, self.settings = name, TITLES[name], str(layout)
        self._process = process

    def score_file(self, source, target):
        """The seconds that it took."""
        if self.name == "openvino":
            # It compiles kernels for each new shape, which a large corpus would soon have seen.
            self._process.submit(_score_file, source, target).result()
        return self._process.submit(_score_file, source, target).result()


@contextmanager
def started_peer(name, task, tuning_texts, retune):
    spawn = get_context("spawn")
    # Exporting and tuning leave models and threads behind, so they get another process.
    with ProcessPoolExecutor(1, spawn) as process:
        layout = process.submit(_layout, name, task.options, tuning_texts, retune).result()
    with ProcessPoolExecutor(1, spawn) as process:
        try:
            process.submit(_start, name, task.options, layout).result()
            yield Peer(name, process, layout)
        finally:
            process.submit(_stop).result()


def _layout(name, options, texts, retune):
    os.dup2(2, 1)  # NNCF writes to standard output, which is for the tables.
    if name != "ray":
        return ranked_layouts(name, Task(**options), texts, retune)[0]
    layouts = ranked_layouts("loop", Task(**options), texts, retune)
    return next(layout for layout in layouts if layout.threads == 1)


def _start(name, options, layout):
    global _peer
    if name != "ray":
        _peer = Script(name, Task(**options), layout)
        return
    from mgtscore_gateway.pool.ray_cluster import PRIVATE, ray_cluster
    from peers.ray_data import RayData

    folders = [str(Path(__file__).parents[1]), os.environ.get("PYTHONPATH")]
    os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, folders))  # For the actors.
    _stack.enter_context(ray_cluster(PRIVATE, shows_output=False))
    _peer = RayData(Task(**options), layout)


def _score_file(source, target):
    return _peer.score_file(source, target)


def _stop():
    _stack.close()
