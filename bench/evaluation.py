"""Time and peak memory of the metrics on RAID-shaped rows, against one argsort of their scores.

    python bench/evaluation.py [--rows 6000000] [--only official]

The rows have RAID's eight domains, twelve attacks and 34 ways to generate, with UUIDs as ids, in
random order. Each case is a process of its own, and reads Parquet unless it names another format.
Its time is that process's CPU time, start-up and reading included. Linux only.
"""

import argparse
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

DOMAINS = ["abstracts", "books", "news", "poetry", "recipes", "reddit", "reviews", "wiki"]
ATTACKS = [
    *("none", "homoglyph", "zero_width_space", "whitespace", "insert_paragraphs", "upper_lower"),
    *("number", "article_deletion", "alternative_spelling", "perplexity_misspelling"),
    *("synonym", "paraphrase"),
]
OPEN = ["gpt2", "mpt", "mpt-chat", "mistral", "mistral-chat", "llama-chat"]
CLOSED = ["gpt3", "chatgpt", "gpt4", "cohere", "cohere-chat"]
AUTHORS = [("human", None, None)] + [
    (model, decoding, penalty)
    for model in OPEN + CLOSED
    for decoding in ("greedy", "sampling")
    for penalty in (("no", "yes") if model in OPEN else ("no",))
]
CASES = {
    "1,000 rows": ["tiny.parquet", "--json"],
    "official": ["labelled.parquet", "--official", "--json"],
    "default": ["labelled.parquet", "--json"],
    "official, joined": ["predictions.parquet", "--truth=labelled.parquet", "--official", "--json"],
    "official, CSV": ["labelled.csv", "--official", "--json"],
    "default, CSV": ["labelled.csv", "--json"],
    "official, JSON and CSV": ["predictions.json", "--truth=labelled.csv", "--official", "--json"],
    "job": None,
    "page": ["labelled.parquet", "--html=page.html"],
}
# What the gateway runs on a job's result batches.
JOB = """
import pyarrow.parquet as pq
from mgtscore.metrics import evaluate
results = pq.ParquetFile("labelled.parquet", pre_buffer=False)
evaluate(lambda: results.iter_batches(4096, use_threads=False))
"""


def prepare(folder, rows):
    """Writes the files, and returns the CPU seconds of the fastest of three argsorts."""
    import msgspec
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv as arrow_csv
    import pyarrow.parquet as pq

    random = np.random.default_rng(0)
    author, attack, domain = (
        random.integers(len(n), size=rows) for n in (AUTHORS, ATTACKS, DOMAINS)
    )
    logit = random.normal(np.where(author, 3 - attack / 6, -2) + domain / 8, 1.5)
    score = 1 / (1 + np.exp(-logit))
    digits = np.frombuffer(b"0123456789abcdef", np.uint8)[
        random.integers(16, size=(rows, 36), dtype=np.uint8)
    ]
    digits[:, [8, 13, 18, 23]] = ord("-")
    columns = {"id": pa.array(digits.view("S36").ravel()).cast(pa.string()), "score": score}
    for name, values in zip(
        ("model", "decoding", "repetition_penalty"), zip(*AUTHORS, strict=True), strict=True
    ):
        columns[name] = pa.array(values).take(author)
    columns |= {"attack": pa.array(ATTACKS).take(attack), "domain": pa.array(DOMAINS).take(domain)}
    table = pa.table(columns)
    pq.write_table(table, folder / "labelled.parquet")
    pq.write_table(table.slice(0, 1000), folder / "tiny.parquet")
    shuffled = table.select(["id", "score"]).take(random.permutation(rows))
    pq.write_table(shuffled, folder / "predictions.parquet")
    # As pandas writes RAID's files: with no needless quotes.
    unquoted = arrow_csv.WriteOptions(quoting_style="none")
    arrow_csv.write_csv(table, folder / "labelled.csv", unquoted)
    runs = (msgspec.json.encode(batch.to_pylist())[1:-1] for batch in shuffled.to_batches(2**16))
    (folder / "predictions.json").write_bytes(b"[" + b",".join(runs) + b"]")

    def argsort_seconds():
        started = time.process_time()
        np.argsort(score)
        return time.process_time() - started

    return min(argsort_seconds() for _ in range(3))


def measure(folder, arguments):
    program = ["-m", "mgtscore_cli", "evaluate", *arguments] if arguments else ["-c", JOB]
    command = [sys.executable, *program]
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{' '.join(command)} failed.")
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024 / 1e6


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--rows", type=int, default=6_000_000)
    parser.add_argument("--only", choices=CASES, action="append")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        # In another process, as a child's peak memory starts at its parent's.
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            argsort = pool.apply(prepare, (folder := Path(name), options.rows))
        print(f"One argsort of {options.rows:,} scores takes {argsort:.2f} s.\n")
        print("| case | CPU seconds | argsorts | peak MB |\n|---|--:|--:|--:|")
        for case in options.only or CASES:
            seconds, megabytes = measure(folder, CASES[case])
            print(f"| {case} | {seconds:.1f} | {seconds / argsort:.1f} | {megabytes:,.0f} |")
        if (page := folder / "page.html").exists():
            print(f"\nThe page has {page.stat().st_size / 1000:.0f} kB.")


if __name__ == "__main__":
    main()
