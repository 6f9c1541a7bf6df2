"""How far mgtscore's fp32 scores lie from transformers' own, for a checkpoint and a corpus.

python bench/parity.py CORPUS MODEL MACHINE_LABEL
"""

import argparse

import numpy as np
import torch
import transformers
from workloads import distinct_rows, take

import mgtscore


@torch.inference_mode()
def own_scores(name, label, texts):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(
        name, dtype=torch.float32
    )
    outputs = (model(**tokenizer(text, truncation=True, return_tensors="pt")) for text in texts)
    return np.array([each.logits.softmax(1)[0, model.config.label2id[label]] for each in outputs])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus")
    parser.add_argument("model")
    parser.add_argument("machine_label")
    parser.add_argument("--documents", type=int, default=50)
    options = parser.parse_args()
    texts = [
        row["text"] for row in take(distinct_rows([options.corpus], "none"), options.documents)
    ]
    expected = own_scores(options.model, options.machine_label, texts)
    settings = {"model": options.model, "machine_label": options.machine_label}
    exact = {"precision": "fp32", "preprocess": "none", "max_windows": 1, "no_cache": True}
    with mgtscore.Client(**settings, **exact) as client:
        found = [result.score for result in client.score(texts)]
    print(f"Largest difference over {len(texts)} documents: {np.abs(found - expected).max():.1e}")


if __name__ == "__main__":
    main()
