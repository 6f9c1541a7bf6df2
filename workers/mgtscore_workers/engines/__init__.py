"""Engines turn token ids into logits. They run on a host that has only torch and transformers."""
