"""Any other architecture's forward pass as an ONNX graph, from a trace of transformers' own."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from mgtscore.errors import ModelError
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.loading import load_network
from mgtscore_workers.engines.onnx_sessions import GRAPH_FILE, open_session
from mgtscore_workers.engines.onnx_writing import OPSET, save
from mgtscore_workers.engines.samples import sample_texts
from mgtscore_workers.engines.tokenizer import WindowTokenizer

_SHAPES = (2, 14), (3, 1), (3, 67), (1, 1100)
"""Windows by tokens of text. The first is traced, and the trace is checked on the others."""
_TOLERANCE = 1e-3


class _Unmasked(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor) -> Tensor:
        logits: Tensor = self.network(ids, torch.ones_like(ids))
        return logits


def export(checkpoint: Checkpoint, folder: Path) -> None:
    network = _Unmasked(load_network(checkpoint)).eval()
    probes = _probes(WindowTokenizer(checkpoint))
    with TemporaryDirectory(dir=folder.parent) as scratch, warnings.catch_warnings(action="ignore"):
        try:
            torch.onnx.export(
                network,
                (probes[0],),
                str(Path(scratch, GRAPH_FILE)),
                input_names=["ids"],
                output_names=["logits"],
                dynamic_axes={"ids": {0: "windows", 1: "length"}},
                opset_version=OPSET,
                dynamo=False,
            )
            _require_faithful(Path(scratch), network, probes[1:])
        except Exception as error:
            raise ModelError(
                f"{checkpoint.name} can't be turned into an int8 graph.",
                "Choose another --precision.",
            ) from error
        save(onnx.load(Path(scratch, GRAPH_FILE)), folder)


def _probes(tokenizer: WindowTokenizer) -> list[Tensor]:
    """A batch for each shape, framed as windows are: some heads look for the last token."""
    tokens = np.concatenate(list(tokenizer.ids(sample_texts("calibration"))))
    batches = (np.resize(tokens, (count, min(length, tokenizer.room))) for count, length in _SHAPES)
    return [torch.from_numpy(np.array(list(map(tokenizer.framed, b)), np.int64)) for b in batches]


def _require_faithful(folder: Path, network: nn.Module, probes: list[Tensor]) -> None:
    """A trace keeps whatever Python made of the traced shape, such as a branch or a minimum."""
    session = open_session(folder)
    for ids in probes:
        found = session.run(None, {"ids": ids.numpy()})[0]
        np.testing.assert_allclose(found, network(ids).numpy(), _TOLERANCE, _TOLERANCE)
