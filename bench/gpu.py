"""Checks the GPU engine against transformers, and times it beside a length-sorted bf16 loop.

python bench/gpu.py [distilbert | deberta-v3-base | FOLDER ...]

It needs only torch and transformers. The exit status is 1 if the fast path is off or wrong.
"""

import argparse
import statistics
import sys
import tempfile
import time
from contextlib import closing
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "sdk"))
sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "workers"))

import numpy as np
import torch
import transformers

from mgtscore.errors import MgtscoreError
from mgtscore_workers.engines.batching import pad
from mgtscore_workers.engines.checkpoint import Checkpoint, find_checkpoint
from mgtscore_workers.engines.devices import Device, core_count
from mgtscore_workers.engines.engine import PACKED, CheckpointRunner
from mgtscore_workers.engines.lanes import Lanes
from mgtscore_workers.engines.loading import load_network, longest_window
from mgtscore_workers.engines.packed import proof
from mgtscore_workers.engines.torch_engine import TYPES, convert

CONFIGS = {
    "distilbert": transformers.DistilBertConfig,
    "deberta-v3-base": partial(
        transformers.DebertaV2Config,
        vocab_size=128100,
        hidden_size=768,
        num_hidden_layers=12,
        num_attention_heads=12,
        intermediate_size=3072,
        relative_attention=True,
        position_buckets=256,
        norm_rel_ebd="layer_norm",
        share_att_key=True,
        pos_att_type=["p2c", "c2p"],
        position_biased_input=False,
    ),
}
BATCH_SIZES = (32, 64, 128, 256)
CHECKED_DOCUMENTS = 256


class Loop:
    """transformers' own forward pass. The logits stay on the device until the last batch."""

    def __init__(self, checkpoint, device):
        self.checkpoint, self.device = checkpoint, torch.device(device)
        self.network = load_network(checkpoint).to(device)

    def lower(self, dtype):
        convert(self.network, self.device, dtype, len(self.checkpoint.labels))

    @torch.inference_mode()
    def run(self, windows, batch_size=BATCH_SIZES[0]):
        order = np.argsort([-len(window) for window in windows])
        logits = []
        for start in range(0, len(order), batch_size):
            batch = [windows[row] for row in order[start : start + batch_size]]
            inputs = map(torch.from_numpy, pad(batch, len(batch[0]), self.checkpoint.pad_id))
            logits.append(self.network(*(x.to(self.device, non_blocking=True) for x in inputs)))
        return torch.cat(logits).cpu().numpy()[np.argsort(order)]


def random_checkpoint(name, scratch):
    # Wider than the usual 0.02, or all texts would get nearly the same logits.
    config = CONFIGS[name](initializer_range=0.04)
    torch.manual_seed(0)
    model = transformers.AutoModelForSequenceClassification.from_config(config)
    model.save_pretrained(scratch / name)
    return Checkpoint(name, scratch / name, scratch)


def random_documents(checkpoint, config, options):
    """Log-normal lengths, cut to the model's window."""
    random, spread = np.random.default_rng(1), 0.7
    lengths = random.lognormal(np.log(options.tokens) - spread**2 / 2, spread, options.documents)
    lengths = lengths.astype(int).clip(2, longest_window(checkpoint, config))
    return [random.integers(config.vocab_size, size=n, dtype=np.int32) for n in lengths]


def seconds(run, windows):
    """Both sides return their logits on the host, so the device has finished."""
    started = time.perf_counter()
    run(windows)
    return time.perf_counter() - started


def compare(checkpoint, options):
    """Prints one model's figures, and says whether the fast path is on and right."""
    dtype = TYPES[options.precision]
    loop = Loop(checkpoint, options.device)
    windows = random_documents(checkpoint, loop.network.model.config, options)
    checked, tokens = windows[:CHECKED_DOCUMENTS], sum(map(len, windows))
    print(f"\n{checkpoint.name}: {len(windows):,} documents, {tokens:,} tokens", flush=True)
    exact = loop.run(checked)
    loop.lower(dtype)
    rounded = loop.run(checked)

    started = time.perf_counter()
    device = Device("cuda") if options.device == "cuda" else Device("cpu", core_count())
    with closing(Lanes(CheckpointRunner(checkpoint), device, options.precision)) as lanes:
        is_fast = lanes._engine.length_step == PACKED
        state = "on" if is_fast else "OFF"
        print(f"  loaded in {time.perf_counter() - started:.1f} s, fast path {state}")
        error = proof.error(lanes.run(windows)[: len(checked)], exact)
        is_right = error <= proof.allowed_error(exact, rounded, dtype)
        print(
            f"  parity {'holds' if is_right else 'FAILS'}: logits differ from fp32's by {error:.1e}"
            f" (transformers: {proof.error(rounded, exact):.1e};"
            f" between documents: {exact.std(0).mean():.1e})",
            flush=True,
        )
        time_alternately(lanes.run, loop, windows, options.rounds)
    return is_fast and is_right


def time_alternately(ours, loop, windows, rounds):
    sizes = [size for size in BATCH_SIZES if size <= len(windows)] or [len(windows)]
    loops = {size: partial(loop.run, batch_size=size) for size in sizes}
    # Twice each, as the first pass over a shape also chooses its kernels.
    best = min(loops, key=lambda size: min(seconds(loops[size], windows) for _ in range(2)))
    sides = {"mgtscore": ours, f"transformers, batch {best}": loops[best]}
    times = [[seconds(run, windows) for run in sides.values()] for _ in range(rounds)]
    tokens, medians = sum(map(len, windows)), []
    for (name, run), own in zip(sides.items(), zip(*times, strict=True), strict=True):
        rates = [tokens / each for each in own]
        medians.append(statistics.median(rates))
        latency = statistics.median(seconds(run, windows[:1]) for _ in range(4 * rounds))
        print(
            f"  {name:24}{medians[-1]:12,.0f} tokens/s ({min(rates):,.0f} to {max(rates):,.0f}),"
            f" one document in {latency * 1000:.2f} ms"
        )
    print(f"  {medians[0] / medians[1]:.2f} times as fast")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("models", nargs="*", default=list(CONFIGS))
    parser.add_argument("--device", choices=["cuda", "cpu"], default="cuda")
    parser.add_argument("--precision", choices=["bf16", "fp16"], default="bf16")
    parser.add_argument("--documents", type=int, default=8192)
    parser.add_argument("--tokens", type=int, default=170, help="a document's mean length")
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    if min(options.documents, options.tokens, options.rounds) < 1:
        parser.error("--documents, --tokens and --rounds must be at least 1")
    if options.device == "cuda" and not torch.cuda.is_available():
        parser.error("torch finds no GPU; try --device cpu --documents 8 --rounds 1")
    processor = torch.cuda.get_device_name() if options.device == "cuda" else "CPU"
    versions = f"torch {torch.__version__}, transformers {transformers.__version__}"
    print(f"{processor}, {options.precision}, {versions}")
    with tempfile.TemporaryDirectory() as scratch:
        passed = []
        for name in options.models:
            find = random_checkpoint if name in CONFIGS else find_checkpoint
            try:
                passed.append(compare(find(name, Path(scratch)), options))
            except MgtscoreError as error:
                return str(error)
    return not all(passed)


if __name__ == "__main__":
    sys.exit(main())
