"""On PYTHONPATH, this makes some texts crash, hang or break the code that prepares them."""

import os
import signal
import sys
import time
from importlib.machinery import PathFinder


class _Finder:
    def find_spec(self, name, path, target=None):
        if name != "mgtscore_workers.detectors.classifier":
            return None
        spec = PathFinder.find_spec(name, path)
        run = spec.loader.exec_module

        def run_and_spoil(module):
            run(module)
            module.Classifier.prepare = _spoiled(module.Classifier.prepare)

        spec.loader.exec_module = run_and_spoil
        return spec


def _spoiled(prepare):
    def spoiled(detector, texts):
        for text in texts:
            if text.startswith("CRASH"):
                os.kill(os.getpid(), signal.SIGKILL)
            if text.startswith("HANG"):
                time.sleep(3600)
            if text.startswith("RAISE"):
                raise ValueError(text)
        return prepare(detector, texts)

    return spoiled


sys.meta_path.insert(0, _Finder())
