"""How far mgtscore's fp32 scores lie from transformers' own, for a checkpoint and a corpus.

python bench/parity.py CORPUS MODEL MACHINE_LABEL
"""

import argparse

import numpy as np
from throughput import Loop, distinct_texts

import mgtscore


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("model")
    parser.add_argument("machine_label")
    parser.add_argument("--documents", type=int, default=50)
    options = parser.parse_args()
    texts = distinct_texts(options.corpus, options.documents)
    expected, _ = Loop(options.model, options.machine_label).score(texts, batch_size=1)
    settings = {"model": options.model, "machine_label": options.machine_label}
    exact = {"precision": "fp32", "preprocess": "none", "max_windows": 1, "no_cache": True}
    with mgtscore.Client(**settings, **exact) as client:
        found = [result.score for result in client.score(texts)]
    print(f"Largest difference over {len(texts)} documents: {np.abs(found - expected).max():.1e}")


if __name__ == "__main__":
    main()
