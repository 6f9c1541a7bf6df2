"""mgtscore against its peers, on the same cores, weights and documents. See docs/bench.md.

python bench/compare.py exact CORPUS --model distilbert
python bench/compare.py default LABELLED_CORPUS
python bench/compare.py raid RAID_CORPUS
python bench/compare.py again CORPUS
python bench/compare.py engine CORPUS
python bench/compare.py online CORPUS
python bench/compare.py start
"""

import argparse
import random
import secrets
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pyarrow.parquet as pq
from contest import Contest
from peers import TITLES
from peers.script import Layout, Script
from peers.task import Task
from serving import MGTSCORE, Table, empty_redis, run_job, save_tiny_encoder, timed
from workloads import as_table, distinct_rows, raid_groups, take

import mgtscore
from mgtscore_workers.detectors.manifest import Manifest, read_manifest, write_manifest
from mgtscore_workers.engines.devices import Device, core_count
from mgtscore_workers.engines.engine import CheckpointRunner
from mgtscore_workers.engines.lanes import Lanes
from mgtscore_workers.engines.samples import sample_texts
from mgtscore_workers.options import DEFAULT_MODEL
from mgtscore_workers.text import preprocess

MODELS = {
    "english": (DEFAULT_MODEL,),
    "distilbert": ("distilbert/distilbert-base-uncased-finetuned-sst-2-english", "POSITIVE"),
}
EVERY_TOKEN = {"no_cache": True, "exact": True}
SPARE_TEXTS = 300


def exact(options, task, folder):
    """Distinct documents, the cache off, every token read."""
    with mgtscore.Client(**task.options, **EVERY_TOKEN) as client:
        _distinct_contest(Contest(client, task, folder, reads_all=True), options, task)


def default(options, task, folder):
    """Distinct documents, default settings, a cold cache."""
    with empty_redis() as url, mgtscore.Client(**task.options, redis_url=url) as client:
        _distinct_contest(Contest(client, task, folder, reads_all=False), options, task)


def _distinct_contest(contest, options, task):
    rows = distinct_rows(options.corpus, task.profile)
    rounds = [take(rows, options.size) for _ in range(options.rounds)]
    spare = [row["text"] for row in take(rows, SPARE_TEXTS)]
    contest.run(options.peers, rounds, spare, options.retune)


def raid(options, task, folder):
    """RAID's mix of 12 variants a text, default settings, a cold cache."""
    groups = raid_groups(options.corpus, options.size * options.rounds + SPARE_TEXTS // 10)
    rounds = [
        [row for group in take(groups, options.size) for row in group]
        for _ in range(options.rounds)
    ]
    for rows in rounds:
        random.Random(0).shuffle(rows)
    spare = [row["text"] for group in groups for row in group]
    random.Random(0).shuffle(spare)
    print("Other texts of like length stand in for the variants that the corpus lacks.")
    with empty_redis() as url, mgtscore.Client(**task.options, redis_url=url) as client:
        contest = Contest(client, task, folder, reads_all=False)
        contest.run(options.peers, rounds, spare, options.retune)


def again(options, task, folder):
    """A second run of a corpus, which the cache answers."""
    model = task.options
    if not options.real:
        print("A tiny encoder with the model's profile and languages fills the cache.\n")
        model = {"model": save_tiny_encoder(folder / "model"), "precision": "fp32"}
        languages = read_manifest(task.checkpoint.folder).languages
        write_manifest(model["model"], Manifest(preprocess=task.profile, languages=languages))
    files = _write(_texts(options, task, options.size), folder)
    table = Table("server", "documents", "seconds", "documents/s", "documents/s a core")
    with empty_redis() as url:
        with mgtscore.Client(**model, redis_url=url) as client:
            run_job(client, *files)
        # The first run on a new server finds none of the corpus's words in the preparers' memos.
        with mgtscore.Client(**model, redis_url=url) as client:
            client.submit(sample_texts("probe")).wait()
            for server in ["new", *["used"] * (options.rounds - 1)]:
                seconds, tally = run_job(client, *files)
                if tally.encoded:
                    raise SystemExit(f"The cache missed: {tally}")
                rate = tally.documents / seconds
                rates = f"{rate:,.0f}", f"**{rate / core_count():,.0f}**"
                table.row(server, f"{tally.documents:,}", f"{seconds:.2f}", *rates)


def engine(options, task, folder):
    """A cluster job against its own engine in a bare loop, which is given its token ids."""
    texts = _texts(options, task, options.size)
    files = _write(texts, folder)
    windows = task.windows([preprocess(text, task.profile) for text in texts])
    tokens = sum(map(len, windows))
    with mgtscore.Client(**task.options, **EVERY_TOKEN, ray_address="local") as client:
        device, precision = Device("cpu", core_count()), client.info().model.precision
        with closing(Lanes(CheckpointRunner(task.checkpoint), device, precision)) as lanes:
            lanes.run(task.windows(sample_texts("probe")))
            client.submit(sample_texts("probe")).wait()
            table = Table("round", "tokens", "bare loop, tokens/s", "job, tokens/s", "share")
            for number in range(options.rounds):
                bare, (seconds, tally) = timed(lanes.run, windows), run_job(client, *files)
                if tally.tokens != tokens:
                    raise SystemExit(f"The job read {tally.tokens} tokens, not {tokens}.")
                rates = f"{tokens / bare:,.0f}", f"{tokens / seconds:,.0f}"
                table.row(number + 1, f"{tokens:,}", *rates, f"**{bare / seconds:.0%}**")


def online(options, task, folder):
    """One call of one new text, against transformers in this process on all cores."""
    texts = _texts(options, task, options.size * (options.rounds + 1))
    peer_title, peer, windows = _in_process(task)
    with empty_redis() as url, mgtscore.Client(**task.options, **windows, redis_url=url) as client:
        ours, theirs, differences = [], [], []
        for number in range(options.rounds + 1):
            part, found, expected = texts[number :: options.rounds + 1], [], []
            time.sleep(0.3)  # For torch's threads to stop spinning.
            ours += [timed(lambda t=t, to=found: to.extend(client.score([t]))) for t in part]
            inputs = [preprocess(text, task.profile) for text in part]
            theirs += [timed(lambda t=t, to=expected: to.append(peer(t))) for t in inputs]
            differences += [abs(a.score - b) for a, b in zip(found, expected, strict=True)]
    table = Table("side", "calls", "median, ms", "mean, ms", "score difference from fp32")
    ours, theirs = ours[options.size :], theirs[options.size :]  # The first round warms up.
    for side, seconds, difference in (
        ("mgtscore", ours, np.mean(differences)),
        (peer_title, theirs, 0),
    ):
        figures = (f"{1000 * average(seconds):.1f}" for average in (np.median, np.mean))
        table.row(side, len(seconds), *figures, f"{difference:.4f}")
    share = np.median(np.divide(ours, theirs))
    print(f"\nText by text, mgtscore takes **{share:.2f}** of the time (median).")


def _in_process(task):
    """The peer's name, its function of a text, and the options that make mgtscore read the same."""
    if task.options["model"] == DEFAULT_MODEL:  # No pipeline can run it.
        script = Script("loop", task, Layout(1, core_count(), 2048))
        return TITLES["loop"], lambda text: script.score([text])["score"][0], {}
    import torch
    import transformers

    torch.set_num_threads(core_count())
    pipeline = transformers.pipeline(
        "text-classification", str(task.checkpoint.folder), dtype=torch.float32, device="cpu"
    )

    def score(text):
        answers = pipeline(text, truncation=True, top_k=None)
        return next(a["score"] for a in answers if a["label"] == task.options["machine_label"])

    return "transformers pipeline", score, {"max_windows": 1}


def start(options, task, folder):
    """`mgtscore score` on one short file of new texts, from start to exit."""
    flags = [f"--{name.replace('_', '-')}={v}" for name, v in task.options.items() if v]
    seconds = []
    for _ in range(options.rounds + 1):  # The first may compile the model.
        texts = [f"{secrets.token_hex(4)} {text}" for text in sample_texts("probe")[: options.size]]
        source, target = _write(texts, folder)
        command = [*MGTSCORE, "score", source, "-o", target, *flags]
        seconds.append(timed(subprocess.run, command, check=True, stderr=subprocess.DEVNULL))
    figures = statistics.median(seconds[1:]), min(seconds[1:]), max(seconds[1:])
    table = Table("model", "documents", "median, s", "least", "most")
    table.row(task.options["model"], options.size, *(f"{figure:.2f}" for figure in figures))


def _texts(options, task, count):
    return [row["text"] for row in take(distinct_rows(options.corpus, task.profile), count)]


def _write(texts, folder):
    pq.write_table(as_table(texts), folder / "in.parquet")
    return folder / "in.parquet", folder / "out.parquet"


# The documents of a round, or for `raid` its texts, for each model. They suit two slow cores.
SIZES = {
    exact: (240, 60),
    default: (300, 60),
    raid: (30, 8),
    again: (8000, 8000),
    engine: (500, 150),
    online: (20, 10),
    start: (3, 3),
}
PEERS = {exact: "ray,loop,onnx,openvino", default: "loop,onnx,openvino", raid: "ray,onnx,openvino"}


def _peer_names(listed):
    if unknown := set(listed.split(",")) - TITLES.keys():
        raise argparse.ArgumentTypeError(f"{min(unknown)!r} is none of {', '.join(TITLES)}")
    return listed.split(",")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    for run in SIZES:
        command = commands.add_parser(run.__name__, help=run.__doc__, description=run.__doc__)
        command.set_defaults(run=run)
        if run is not start:
            command.add_argument("corpus", nargs="+")
        command.add_argument("--model", choices=MODELS, default="english")
        command.add_argument("--size", type=int, help="a round's documents; for raid, its texts")
        command.add_argument("--rounds", type=int, default=3)
        if run in PEERS:
            command.add_argument("--peers", type=_peer_names, default=PEERS[run])
            command.add_argument("--retune", action="store_true", help="tune the peers again")
        if run is again:
            command.add_argument("--real", action="store_true", help="not a tiny encoder")
    options = parser.parse_args()
    options.size = options.size or SIZES[options.run][list(MODELS).index(options.model)]
    print(f"\n### {options.run.__doc__.rstrip('.')} ({options.model})\n", flush=True)
    with tempfile.TemporaryDirectory() as folder:
        options.run(options, Task(*MODELS[options.model]), Path(folder))


if __name__ == "__main__":
    main()
