"""Trains detectors: from a labelled corpus to a model folder that `--model` loads."""
