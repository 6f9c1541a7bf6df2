"""What a user chooses about the model. The command line imports this before anything heavy."""

from dataclasses import dataclass

DEFAULT_MODEL = "openai-community/roberta-base-openai-detector"
PROFILES = ("none", "repair", "canonical", "paper")
PRECISIONS = ("auto", "fp32", "int8", "bf16", "fp16")


@dataclass(frozen=True)
class ModelOptions:
    model: str = DEFAULT_MODEL
    preprocess: str | None = None
    """None takes the model's own profile."""
    precision: str = "auto"
    max_windows: int = 0
    """0 reads every window."""
    machine_label: str | None = None
    human_label: str | None = None
