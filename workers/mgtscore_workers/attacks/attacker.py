"""A text in, its variants out."""

import random
from importlib import import_module

from mgtscore.errors import InputError
from mgtscore_workers.attacks.options import AttackOptions
from mgtscore_workers.attacks.rules import RULES, Rule

ATTACKS = (*RULES, "synonym", "paraphrase")


class Attacker:
    """Loads the chosen attacks' models at once, so that a wrong name fails before any work."""

    def __init__(self, options: AttackOptions) -> None:
        chosen = ATTACKS if options.attacks is None else options.attacks
        if unknown := [name for name in chosen if name not in ATTACKS]:
            raise InputError(
                f"There is no attack {unknown[0]!r}.", f"Choose from {', '.join(ATTACKS)}."
            )
        self._seed = options.seed
        self.attacks = {name: _load(name, options) for name in ATTACKS if name in chosen}

    def variants(self, text: str) -> dict[str, str]:
        """Each has a generator of its own, so no other text or attack can change it."""
        return {
            name: attack(text, random.Random(f"{self._seed} {name} {text}"))
            for name, attack in self.attacks.items()
        }


def _load(name: str, options: AttackOptions) -> Rule:
    if name in RULES:
        return RULES[name]
    # Imported by name, so that the rules alone never load torch.
    attack: Rule = import_module(f"{__package__}.{name}").load(options)
    return attack
