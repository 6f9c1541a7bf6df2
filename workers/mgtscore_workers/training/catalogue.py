"""The recipes that `mgtscore train --recipe` names."""

from mgtscore_workers.training.recipes import DISTILBERT_FACTORS, Recipe
from mgtscore_workers.training.settings import Settings

RECIPES: dict[str, Settings] = {
    "default": Recipe(),
    "distilbert-factors": DISTILBERT_FACTORS,
}
