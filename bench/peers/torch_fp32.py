"""transformers' own forward pass in fp32, with its default attention."""

import torch

from mgtscore_workers.engines.loading import load_network


def load(task, streams, threads):
    network = load_network(task.checkpoint)
    torch.set_num_threads(threads)

    @torch.inference_mode()
    def forward(ids, mask):
        return network(torch.from_numpy(ids), torch.from_numpy(mask)).numpy()

    return forward
