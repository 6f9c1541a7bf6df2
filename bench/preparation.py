"""Preparation's CPU time a document, beside the tokenizer's on the same clean texts.

    python bench/preparation.py attacked.csv.gz

The file is in RAID's layout. Preparation is all that a job counts as that stage: repair, the
profile, the factors, the language check and both hashes, with the default detector and no cache.
"""

import argparse
import time
from pathlib import Path

import pyarrow as pa
from tokenizers import Tokenizer

from mgtscore.corpus import Corpus
from mgtscore.corpus.cutting import cut_into_shards
from mgtscore.records import StageSeconds
from mgtscore_workers.detectors import load_detector
from mgtscore_workers.detectors.judge_loading import load_judge
from mgtscore_workers.encoder import Encoded
from mgtscore_workers.options import ModelOptions
from mgtscore_workers.pipeline import Pipeline


def no_model(keys, documents):
    """Answers nothing: the encoder has no part in these figures."""
    return Encoded({}, [], 0, 0)


def stage_seconds(pipeline, shards):
    tallies = (pipeline.score(shard, no_model, None).tally for shard in shards)
    return sum((tally.seconds for tally in tallies), StageSeconds())


def tokenizer_seconds(tokenizer, texts):
    started = time.process_time()
    tokenizer.encode_batch_fast(texts)
    return time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("corpus", type=Path)
    shards = list(cut_into_shards(Corpus([str(parser.parse_args().corpus)])))
    table = pa.Table.from_batches(shards)
    rows = zip(table["text"].to_pylist(), table["attack"].to_pylist(), strict=True)
    clean = [text for text, attack in rows if text and attack == "none"]

    options = ModelOptions()
    detector = load_detector(options)
    pipeline = Pipeline(detector, load_judge(detector, options, None), "", None)
    tokenizer = Tokenizer.from_file(str(detector.checkpoint.folder / "tokenizer.json"))
    before = tokenizer_seconds(tokenizer, clean)
    first, second = stage_seconds(pipeline, shards), stage_seconds(pipeline, shards)
    alone = min(before, tokenizer_seconds(tokenizer, clean)) / len(clean)

    print(f"{len(table):,} documents, {len(clean):,} of them clean\n")
    print("| work | CPU µs a document | against the tokenizer |\n|---|--:|--:|")
    for name, seconds in {
        "the tokenizer alone": alone,
        "preparation, first pass": first.prepare / len(table),
        "preparation, second pass": second.prepare / len(table),
    }.items():
        print(f"| {name} | {seconds * 1e6:.0f} | {seconds / alone:.2f} |")


if __name__ == "__main__":
    main()
