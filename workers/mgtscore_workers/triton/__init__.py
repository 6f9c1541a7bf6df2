"""NVIDIA's Triton Inference Server: the model that it runs, and the engine that calls it."""
