"""mgtscore and its peers by turns, over the same documents, from a Parquet file to another."""

import random
import statistics
import sys
import time
from contextlib import ExitStack
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from peers.process import started_peer
from serving import Table, run_job
from workloads import as_table

from mgtscore.metrics import evaluate
from mgtscore_workers.engines.devices import core_count
from mgtscore_workers.text import preprocess

FP32_PEERS = ("loop", "ray")
_PAUSE_SECONDS = 0.3  # For the last side's threads to stop spinning.


class Turn(NamedTuple):
    seconds: float
    scores: np.ndarray
    tokens: np.ndarray
    """Of each document."""
    read: int
    """The tokens that went through the model."""


class Contest:
    def __init__(self, client, task, folder, *, reads_all):
        self._client, self._task, self._reads_all = client, task, reads_all
        self._source, self._target = folder / "in.parquet", folder / "out.parquet"

    def run(self, peer_names, rounds, spare_texts, retune):
        """`rounds` are lists of rows. The spare texts tune the peers, and warm every side up."""
        tuning_texts = [preprocess(text, self._task.profile) for text in spare_texts]
        with ExitStack() as stack:
            peers = []
            for name in peer_names:
                shares_tuning = name in FP32_PEERS and any(p.name in FP32_PEERS for p in peers)
                peer = started_peer(name, self._task, tuning_texts, retune and not shares_tuning)
                peers.append(stack.enter_context(peer))
            sides = [None, *peers]
            for side in sides:
                if not side or side.name != "ray":  # Its actors warm themselves up.
                    self._turn(side, spare_texts[: 8 * core_count()])
            turns = {side: [] for side in sides}
            for number, rows in enumerate(rounds):
                texts = [row["text"] for row in rows]
                for side in random.Random(number).sample(sides, len(sides)):
                    turns[side].append(self._turn(side, texts))
                self._require_equal_work([each[-1] for each in turns.values()])
                times = [f"{s.name if s else 'mgtscore'} {turns[s][-1].seconds:.2f}" for s in sides]
                print(f"Round {number + 1}, in seconds: {', '.join(times)}", file=sys.stderr)
        self._print(turns, [row.get("label") for rows in rounds for row in rows])

    def _turn(self, peer, texts):
        if peer:
            # Free of charge, a peer gets its texts preprocessed, and rid of exact copies.
            places = {text: place for place, text in enumerate(dict.fromkeys(texts))}
            rows = [places[text] for text in texts]
            texts = [preprocess(text, self._task.profile) for text in places]
        pq.write_table(as_table(texts), self._source)
        time.sleep(_PAUSE_SECONDS)
        if peer:
            seconds = peer.score_file(self._source, self._target)
            results = pq.read_table(self._target)
            results, read = results.take(rows), results["tokens"].to_numpy().sum()
        else:
            seconds, tally = run_job(self._client, self._source, self._target)
            results, read = pq.read_table(self._target), tally.tokens
        return Turn(seconds, results["score"].to_numpy(), results["tokens"].to_numpy(), read)

    def _require_equal_work(self, turns):
        if not all(np.array_equal(turn.tokens, turns[0].tokens) for turn in turns):
            raise SystemExit(f"The sides count different tokens: {[t.tokens.sum() for t in turns]}")
        if self._reads_all and any(turn.read != turn.tokens.sum() for turn in turns):
            raise SystemExit(f"Not every side read every token: {[turn.read for turn in turns]}")

    def _print(self, turns, labels):
        scores = {side: np.concatenate([t.scores for t in each]) for side, each in turns.items()}
        fp32 = next((scores[side] for side in turns if side and side.name in FP32_PEERS), None)
        tokens = [turn.tokens.sum() for turn in list(turns.values())[-1]]
        model = self._client.info().model
        print(
            f"{model.name} on {core_count()} cores: {len(tokens)} rounds, with {len(labels):,} "
            f"documents of {sum(tokens):,} tokens in all. Speeds and ratios are medians.\n"
        )
        table = Table(
            *(
                "side",
                "settings",
                "tokens read",
                "documents/s",
                "tokens/s",
                "mgtscore's ratio (range)",
            ),
            *("AUROC", "TPR at 1% FPR", "score difference from fp32"),
            text_columns=2,
        )
        for side, each in turns.items():
            ratios = [its.seconds / our.seconds for its, our in zip(each, turns[None], strict=True)]
            ratio = f"**{statistics.median(ratios):.2f}** ({min(ratios):.2f} to {max(ratios):.2f})"
            table.row(
                side.title if side else "mgtscore",
                side.settings if side else f"{model.engine}, {model.precision}",
                f"{sum(turn.read for turn in each):,}",
                f"{statistics.median(len(turn.scores) / turn.seconds for turn in each):,.1f}",
                f"{np.median(np.divide(tokens, [turn.seconds for turn in each])):,.0f}",
                ratio if side else "",
                *_quality(scores[side], labels),
                "" if fp32 is None else f"{np.abs(scores[side] - fp32).mean():.4f}",
            )
        print()


def _quality(scores, labels):
    if set(labels) != {0, 1}:
        return "", ""
    overall = evaluate(pa.table({"score": scores, "label": labels}))["overall"]
    return f"{overall['auroc']:.4f}", f"{overall['tpr']['0.01']:.3f}"
