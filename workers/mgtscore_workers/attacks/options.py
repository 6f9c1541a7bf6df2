"""What a user chooses about the attacks. The command line imports this before anything heavy."""

from dataclasses import dataclass


@dataclass(frozen=True)
class AttackOptions:
    attacks: tuple[str, ...] | None = None
    """None takes all eleven."""
    seed: int = 0
    synonym_model: str = "google-bert/bert-base-uncased"
    paraphrase_model: str = "HuggingFaceTB/SmolLM2-360M-Instruct"
