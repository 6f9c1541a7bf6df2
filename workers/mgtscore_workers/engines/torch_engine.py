"""The torch engine, on a CPU or a CUDA GPU."""

from collections.abc import Sequence

import torch
from torch import nn

from mgtscore.errors import first_line
from mgtscore_workers.engines.batching import pad
from mgtscore_workers.engines.checkpoint import Checkpoint
from mgtscore_workers.engines.devices import Device
from mgtscore_workers.engines.engine import Logits, Window
from mgtscore_workers.engines.loading import load_network

_TYPES = {"fp32": torch.float32, "bf16": torch.bfloat16, "fp16": torch.float16}


class TorchEngine:
    def __init__(self, checkpoint: Checkpoint, device: Device, precision: str) -> None:
        on_gpu = device.kind == "cuda"
        # A core is fastest while a batch stays in its cache; a GPU needs a large one to be busy.
        self.token_budget = 16384 if on_gpu else 512
        self.length_step = 1
        if not on_gpu:
            torch.set_num_threads(1)
        self._device = torch.device(device.kind)
        self._network = load_network(checkpoint).to(self._device, _TYPES[precision])
        _keep_logits_in_fp32(self._network, len(checkpoint.labels))

    def run(self, windows: Sequence[Window]) -> Logits:
        ids, mask = pad(windows, len(windows[0]), 0)
        try:
            with torch.inference_mode():
                inputs = (torch.from_numpy(x).to(self._device) for x in (ids, mask))
                logits: Logits = self._network(*inputs).float().cpu().numpy()
        except torch.OutOfMemoryError as error:
            raise MemoryError(first_line(error)) from None
        return logits


def _keep_logits_in_fp32(network: nn.Module, outputs: int) -> None:
    """A 16-bit logit has so few values that scores would tie, and no threshold could part them."""
    for module in network.modules():
        if isinstance(module, nn.Linear) and module.out_features == outputs:
            module.float().register_forward_pre_hook(lambda _, inputs: inputs[0].float())


load = TorchEngine
