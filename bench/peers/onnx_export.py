"""The fp32 graph that both int8 peers start from."""

import warnings

from mgtscore_workers.engines.builds import built


def exported(checkpoint):
    def export(path):
        import torch

        from mgtscore_workers.engines.loading import load_network

        network = load_network(checkpoint)
        network.model.set_attn_implementation("eager")  # ONNX Runtime fuses no other.
        # With padding, or the trace could leave the mask out.
        mask = torch.tensor([[1] * 8, [1] * 5 + [0] * 3])
        with warnings.catch_warnings(action="ignore"):
            torch.onnx.export(
                network,
                (mask * 100, mask),
                path,
                dynamo=False,
                opset_version=17,
                input_names=["ids", "mask"],
                output_names=["logits"],
                dynamic_axes={name: {0: "batch", 1: "length"} for name in ("ids", "mask")},
            )

    return built(checkpoint.build_path("peer-fp32.onnx"), export)
