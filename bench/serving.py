"""A server for a benchmark, with a tiny encoder or a real one, and texts for it."""

import itertools
import signal
import subprocess
import sys
from contextlib import contextmanager
from importlib.resources import files

import numpy as np

from mgtscore_workers.engines.samples import sample_texts

MGTSCORE = [sys.executable, "-m", "mgtscore_cli"]


def save_tiny_encoder(folder):
    """One layer of 16 random dimensions, over the default detector's vocabulary."""
    import transformers

    tokenizer = transformers.AutoTokenizer.from_pretrained(
        files("mgtscore_workers.detectors") / "english"
    )
    config = transformers.DistilBertConfig(
        dim=16, hidden_dim=16, n_layers=1, n_heads=1, id2label={0: "human", 1: "machine"}
    )
    transformers.set_seed(0)
    transformers.DistilBertForSequenceClassification(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


def random_texts(words, seed=0):
    """Endless and distinct, each of so many words."""
    known = {word.lower() for word in " ".join(sample_texts("probe")).split()}
    vocabulary = np.array(sorted(w for w in known if w.isascii() and w.isalpha()), object)
    chance = np.random.default_rng(seed)
    blocks = (chance.choice(vocabulary, (1000, words)) for _ in itertools.count())
    return (" ".join(row).capitalize() + "." for block in blocks for row in block)


@contextmanager
def server(*options):
    command = [*MGTSCORE, "serve", "--port=0", *options]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            process.address = process.stdout.readline().strip()
            if not process.address:
                raise SystemExit("The server didn't start.")
            yield process
        finally:
            process.send_signal(signal.SIGINT)
