"""The recipes that `mgtscore train --recipe` names."""

from mgtscore_workers.training.recipes import DISTILBERT_FACTORS, Recipe
from mgtscore_workers.training.settings import Settings
from mgtscore_workers.training.stylometry.recipe import StylometryRecipe

RECIPES: dict[str, Settings] = {
    "default": Recipe(),
    "distilbert-factors": DISTILBERT_FACTORS,
    "ngram-stylometry": StylometryRecipe(),
}
