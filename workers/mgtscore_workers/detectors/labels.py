"""Which of a checkpoint's outputs mean "machine". A flipped score accuses the wrong people."""

import re
from dataclasses import dataclass, replace

import numpy as np

from mgtscore.errors import ModelError
from mgtscore_workers.detectors.fusion import Floats
from mgtscore_workers.detectors.manifest import Manifest
from mgtscore_workers.engines.engine import Logits
from mgtscore_workers.options import ModelOptions

_MACHINE = re.compile(
    r"fake|synthetic|generated|(not|non) human"
    r"|(ai|machine|llm|gpt|chatgpt|computer)( (generated|written))?( text)?"
)
_HUMAN = re.compile(r"real|human( (generated|written))?( text)?|(not|non) (ai|machine|generated)")


@dataclass(frozen=True)
class Polarity:
    name: str
    """Of the machine classes. Empty for a model that only tells generators apart."""
    is_machine: tuple[bool, ...]
    """For each of the outputs that count."""
    outputs: tuple[int, ...]

    def scores(self, logits: Logits) -> Floats:
        """The probability of the machine classes."""
        wide, is_machine = logits[:, self.outputs], self.is_machine
        if len(is_machine) == 1:
            # A lone logit is measured against zero, for the other class.
            wide, is_machine = np.pad(wide, ((0, 0), (0, 1))), (is_machine[0], not is_machine[0])
        return replace(self, is_machine=is_machine).share(odds_of(wide))

    def share(self, odds: Floats) -> Floats:
        """The machine classes' share of each row. Without a human class, that says nothing."""
        if all(self.is_machine):
            return np.full(len(odds), np.nan)
        return np.asarray(odds[:, self.is_machine].sum(1) / odds.sum(1)).clip(max=1)


def odds_of(logits: Logits) -> Floats:
    wide = logits.astype(np.float64)
    return np.asarray(np.exp(wide - wide.max(1, keepdims=True)))


def chosen_polarity(
    labels: list[str], options: ModelOptions, manifest: Manifest, *, multi_label: bool = False
) -> Polarity:
    named = options if (options.machine_label, options.human_label) != (None, None) else manifest
    return find_polarity(labels, named.machine_label, named.human_label, multi_label=multi_label)


def find_polarity(
    labels: list[str], machine: str | None, human: str | None, *, multi_label: bool = False
) -> Polarity:
    """From the user's word, or else from labels that leave no doubt."""
    if machine is not None and human is not None:
        raise ModelError("Both --machine-label and --human-label were given.", "Give one.")
    outputs = list(range(len(labels)))
    if (chosen := human if machine is None else machine) is not None:
        index = _index_of(chosen, labels)
        is_machine = [(each == index) == (human is None) for each in outputs]
    elif len(labels) > 2 and not multi_label and not any(map(means_human, labels)):
        return Polarity("", (True,) * len(labels), tuple(outputs))
    else:
        is_machine = _read(labels)
        # The output that stands alone on its side.
        index = is_machine.index(sum(is_machine) == 1)
    if multi_label:  # Each output is a probability of its own, so only one can be read.
        outputs = [index]
    machines = [labels[each] for each in outputs if is_machine[each]]
    name = ", ".join(machines) or f"not {labels[index]}"
    return Polarity(name, tuple(is_machine[each] for each in outputs), tuple(outputs))


def _words(labels: list[str]) -> list[str]:
    return [" ".join(re.findall(r"[^\W_]+", label.lower())) for label in labels]


def _read(labels: list[str]) -> list[bool]:
    words = _words(labels)
    is_machine = [bool(_MACHINE.fullmatch(each)) for each in words]
    is_human = [bool(_HUMAN.fullmatch(each)) for each in words]
    all_known = sum(is_machine) + sum(is_human) == len(labels)
    if not all_known or (len(labels) > 1 and len(set(is_machine)) == 1):
        raise ModelError(
            f"The model's labels ({_listed(labels)}) don't say which output means machine.",
            "Name it with --machine-label, or name the human one with --human-label.",
        )
    return is_machine


def _index_of(chosen: str, labels: list[str]) -> int:
    for names in (labels, map(str, range(len(labels)))):
        folded = [name.casefold() for name in names]
        if folded.count(chosen.casefold()) == 1:
            return folded.index(chosen.casefold())
    raise ModelError(
        f"The model has no label {chosen!r}.", f"Give a name or a number of {_listed(labels)}."
    )


def _listed(labels: list[str]) -> str:
    return ", ".join(f"{index} = {label}" for index, label in enumerate(labels))


def means_human(label: str) -> bool:
    return bool(_HUMAN.fullmatch(_words([label])[0]))
