"""The settings of a training run. The command line imports this before anything heavy."""

from dataclasses import dataclass
from typing import Literal

DISTILBERT = "distilbert/distilbert-base-uncased"
LORA_RATE, FULL_RATE = 5e-4, 5e-5


@dataclass(frozen=True)
class Recipe:
    """Its defaults are the default recipe."""

    backbone: str = "intfloat/e5-small-v2"
    layers: int = 6
    """How many of the backbone's first layers are kept. 0 keeps all."""
    preprocess: str = "canonical"
    window_tokens: int = 128
    pooling: Literal["mean", "first"] = "mean"
    lora_rank: int = 32
    """0 trains every weight."""
    learning_rate: float = LORA_RATE
    batch_size: int = 16
    epochs: float = 3
    dropout: bool = False
    balance: bool = True
    """Whether batches are random crops, matched so that only the writing tells their class."""
    augment: float = 0.1
    """The share of texts that are attacked first."""
    sample: float = 1
    """The share of texts that are used, each with all its variants."""
    validation: float = 0.1
    ngrams: bool = True
    factors: bool = False
    """Whether the head also reads how far preprocessing moved the text."""
    fold_rows: int = 3000
    """How many rows train each model that is tried on sources it hasn't seen. 0 trains none."""
    folds: tuple[tuple[str, ...], ...] = ()
    """The sources that each of those does without. By default they are dealt into four folds."""
    seed: int = 0


RECIPES = {
    "default": Recipe(),
    "distilbert-factors": Recipe(
        backbone=DISTILBERT,
        layers=0,
        preprocess="paper",
        window_tokens=512,
        pooling="first",
        lora_rank=0,
        learning_rate=FULL_RATE,
        epochs=3,
        dropout=True,
        balance=False,
        augment=0,
        sample=0.4,
        ngrams=False,
        factors=True,
        fold_rows=0,
    ),
}
