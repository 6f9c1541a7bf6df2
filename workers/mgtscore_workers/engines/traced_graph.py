"""Any other architecture's forward pass as an ONNX graph, from a trace of transformers' own."""

import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import onnx
import torch
from torch import Tensor, nn

from mgtscore.errors import ModelError
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.loading import load_network
from mgtscore_workers.engines.onnx_writing import OPSET, save


class _Unmasked(nn.Module):
    def __init__(self, network: nn.Module) -> None:
        super().__init__()
        self.network = network

    def forward(self, ids: Tensor) -> Tensor:
        logits: Tensor = self.network(ids, torch.ones_like(ids))
        return logits


def export(checkpoint: Checkpoint, folder: Path) -> None:
    network = _Unmasked(load_network(checkpoint)).eval()
    with TemporaryDirectory(dir=folder.parent) as scratch, warnings.catch_warnings(action="ignore"):
        path = Path(scratch, "trace.onnx")
        try:
            torch.onnx.export(
                network,
                (torch.arange(32).view(2, -1),),
                str(path),
                input_names=["ids"],
                output_names=["logits"],
                dynamic_axes={"ids": {0: "windows", 1: "length"}},
                opset_version=OPSET,
                dynamo=False,
            )
        except Exception as error:
            raise ModelError(
                f"{checkpoint.name} can't be turned into an int8 graph.",
                "Choose another --precision.",
            ) from error
        save(onnx.load(path), folder)
