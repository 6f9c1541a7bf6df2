"""Times the command, the SDK and jobs on few and on many documents, short and long.

    python bench/interfaces.py [--many 100000] [--tokens 70000]

Every text is new to an empty cache. The SDK and the jobs use a running server, and the command is
timed from start to exit. With the tiny encoder the time is the interface's and the pipeline's.
Each row has at most so many tokens, and the tiny encoder's 30 times as many.
"""

import argparse
import itertools
import subprocess
import tempfile
from collections import deque
from pathlib import Path

import pyarrow.parquet as pq
from serving import (
    MGTSCORE,
    Table,
    empty_redis,
    random_texts,
    run_job,
    save_tiny_encoder,
    server,
    timed,
)
from workloads import as_table

import mgtscore

FEW = 10
WORDS = (20, 1000)
TINY_FACTOR = 30


def interfaces(client, settings, source, target):
    def command(*options):
        line = [*MGTSCORE, "score", source, "-o", target, *options]
        return lambda texts: subprocess.run(line, check=True, stderr=subprocess.DEVNULL)

    return {
        "`score`": command(*settings),
        "`score --server`": command("--server", client.address),
        "`Client.score`": client.score,
        "`Client.stream`": lambda texts: deque(client.stream(iter(texts)), maxlen=0),
        "a job": lambda texts: run_job(client, source, target),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--many", type=int, default=100_000, help="documents")
    parser.add_argument("--tokens", type=int, default=70_000, help="in a row, at most")
    options = parser.parse_args()
    seeds, table = itertools.count(), None
    with tempfile.TemporaryDirectory() as name, empty_redis() as url:
        source, target = Path(name, "in.parquet"), Path(name, "out.parquet")
        tiny = [f"--model={save_tiny_encoder(Path(name, 'model'))}", "--precision=fp32"]
        for encoder, model, tokens in (
            ("tiny", tiny, options.tokens * TINY_FACTOR),
            ("default", [], options.tokens),
        ):
            settings = [*model, f"--redis-url={url}"]
            with (
                server(*settings, f"--job-store={name}/jobs") as gateway,
                mgtscore.Client(gateway.address) as client,
            ):
                ways = interfaces(client, settings, source, target)
                headings = (f"{way}, s" for way in ways)
                table = table or Table("encoder", "words", "documents", *headings)
                client.score(list(itertools.islice(random_texts(200, next(seeds)), 20)))
                for words in WORDS:
                    for count in FEW, max(FEW, min(options.many, tokens // words)):
                        seconds = []
                        for run in ways.values():
                            texts = list(itertools.islice(random_texts(words, next(seeds)), count))
                            pq.write_table(as_table(texts), source)
                            seconds.append(f"{timed(run, texts):.3f}")
                        table.row(encoder, f"{words:,}", f"{count:,}", *seconds)


if __name__ == "__main__":
    main()
