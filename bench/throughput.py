"""The cluster against a length-sorted transformers fp32 loop: one run, the same cores and weights.

    python bench/throughput.py [CORPUS]

The cluster's time covers the upload through gRPC, repair, factors, Ray, the job store and the
download of the results. The loop's covers tokenizing and the model. Both are warmed up on other
documents, read the first window of each, and take turns.
"""

import argparse
import random
import statistics
import time

import numpy as np
import torch
import transformers

import mgtscore
from mgtscore.corpus import Corpus
from mgtscore_workers.engines.devices import core_count
from mgtscore_workers.engines.samples import sample_texts
from mgtscore_workers.text import preprocess

WARM_UP = 100
BATCH_SIZES = (1, 4, 16, 64)


class Loop:
    """What a competent user of transformers would write."""

    def __init__(self, name, label):
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
        self.model = transformers.AutoModelForSequenceClassification.from_pretrained(
            name, dtype=torch.float32
        )
        self.column = self.model.config.label2id[label]
        torch.set_num_threads(core_count())

    @torch.inference_mode()
    def score(self, texts, batch_size):
        ids = self.tokenizer(texts, truncation=True).input_ids
        order = np.argsort([len(each) for each in ids])
        scores = np.empty(len(texts))
        for start in range(0, len(texts), batch_size):
            rows = order[start : start + batch_size]
            batch = self.tokenizer.pad({"input_ids": [ids[r] for r in rows]}, return_tensors="pt")
            scores[rows] = self.model(**batch).logits.softmax(1)[:, self.column].numpy()
        return scores, sum(map(len, ids))


def cluster_score(client, texts):
    job = client.submit(texts)
    tally = job.wait().tally
    if tally.encoded != len(texts):
        raise SystemExit(f"Only {tally.encoded} of {len(texts)} documents were encoded.")
    return job.results()["score"].to_numpy(), tally.tokens


def distinct_texts(path, count):
    chance = random.Random(0)
    if path:
        texts = [text for batch in Corpus([path]) for text in batch["text"].drop_null().to_pylist()]
        chance.shuffle(texts)
    else:
        sentences = " ".join(sample_texts("probe")).split(". ")
        texts = [
            ". ".join(chance.sample(sentences, chance.randint(3, 16))) for _ in range(count * 2)
        ]
    by_input = {preprocess(text, "repair"): text for text in texts[: count * 4] if text.strip()}
    if len(by_input) < count:
        raise SystemExit(f"The run needs {count} distinct texts, and has {len(by_input)}.")
    return list(by_input.values())[:count]


def timed(function, *arguments):
    started = time.perf_counter()
    result = function(*arguments)
    return time.perf_counter() - started, result


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", nargs="?", help="by default, shuffled built-in sentences")
    parser.add_argument(
        "--model", default="distilbert/distilbert-base-uncased-finetuned-sst-2-english"
    )
    parser.add_argument("--machine-label", default="POSITIVE")
    parser.add_argument("--documents", type=int, default=400, help="in each round")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    texts = distinct_texts(options.corpus, WARM_UP + options.documents * options.rounds)
    warm_up, texts = texts[:WARM_UP], texts[WARM_UP:]

    loop = Loop(options.model, options.machine_label)
    loop.score(warm_up[:8], 4)
    batch_size = min(BATCH_SIZES, key=lambda size: timed(loop.score, warm_up, size)[0])
    settings = {"model": options.model, "machine_label": options.machine_label}
    with mgtscore.Client(**settings, max_windows=1, no_cache=True) as client:
        cluster_score(client, warm_up)
        model = client.info().model
        print(f"{model.name} on {core_count()} cores, {options.documents} documents a round")
        print(f"loop: fp32, batches of {batch_size}; cluster: {model.engine}, {model.precision}\n")
        print(
            "round  loop tokens/s  cluster tokens/s  cluster documents/s  ratio  score difference"
        )
        ratios = []
        for index in range(options.rounds):
            part = texts[index :: options.rounds]
            loop_seconds, (expected, loop_tokens) = timed(loop.score, part, batch_size)
            seconds, (found, tokens) = timed(cluster_score, client, part)
            ratios.append(loop_seconds / seconds)
            print(
                f"{index + 1:5}  {loop_tokens / loop_seconds:13,.0f}  {tokens / seconds:16,.0f}  "
                f"{len(part) / seconds:19.1f}  {ratios[-1]:5.2f}  "
                f"{np.abs(found - expected).mean():16.4f}"
            )
    print(
        f"\nThe cluster has {statistics.median(ratios):.2f} times the loop's throughput (median)."
    )


if __name__ == "__main__":
    main()
