"""A Hugging Face sequence classifier on disk, and what can be told of it without loading it."""

import json
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mgtscore.errors import ModelError
from mgtscore_workers.engines.model_files import (
    SAFETENSORS,
    SETTINGS,
    WEIGHTS,
    digest_of,
    from_hub,
    matching,
    missing_part,
)

_BERT_LIKE = {"bert", "distilbert", "roberta", "xlm-roberta"}

OWN_ARCHITECTURE = "MgtscoreDetector"
BUNDLED_BACKBONE = "backbone"
"""A folder of this name in an adapter's own takes the place of the backbone that it names."""


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    builds: Path
    """Where what is derived from checkpoints is kept."""

    @cached_property
    def config(self) -> dict[str, Any]:
        return read_settings(self.folder / "config.json")

    @cached_property
    def weights(self) -> list[Path]:
        return next(filter(None, (matching(self.folder, kind) for kind in WEIGHTS)))

    @property
    def backbone(self) -> dict[str, Any] | None:
        """For an adapter, the `name`, `revision` and `digest` of what it was trained on."""
        return self.config.get("adapted_backbone")

    def reference(self) -> dict[str, str | None]:
        """How an adapter names this checkpoint as its backbone."""
        is_local = Path(self.name).expanduser().is_dir()
        return {
            "name": str(self.folder.resolve()) if is_local else self.name,
            "revision": None if is_local else self.folder.name,
            "digest": digest_of(self.weights),
        }

    def find_backbone(self) -> "Checkpoint":
        wanted = self.config["adapted_backbone"]
        bundled = self.folder.absolute() / BUNDLED_BACKBONE
        name = str(bundled) if bundled.is_dir() else wanted["name"]
        found = find_checkpoint(name, self.builds, wanted["revision"])
        if digest_of(found.weights) != wanted["digest"]:
            raise ModelError(
                f"{self.name} adapts other weights than {found.name} now has.",
                "Restore that backbone, or train again.",
            )
        return found

    @cached_property
    def digest(self) -> str:
        """A hash of the weights, the configuration and the tokenizer, wherever they lie."""
        return digest_of(self._stamps)

    @cached_property
    def _stamps(self) -> dict[Path, int]:
        files = [*matching(self.folder, *SETTINGS), *self.weights]
        return {path: path.stat().st_mtime_ns for path in files}

    def require_unchanged(self) -> None:
        """New weights under the old digest would poison the cache."""
        if any(path.stat().st_mtime_ns != stamp for path, stamp in self._stamps.items()):
            raise ModelError(f"The files of {self.name} changed while in use.", "Start again.")

    @cached_property
    def is_pooled(self) -> bool:
        """Whether it is a backbone under `model` and a `classifier`: ours, or of one output."""
        from safetensors import SafetensorError, safe_open

        if self.config.get("architectures") in (["DesklibAIDetectionModel"], [OWN_ARCHITECTURE]):
            return True
        shapes: dict[str, list[int]] = {}
        for path in matching(self.folder, SAFETENSORS):
            try:
                with safe_open(path, "numpy") as file:
                    shapes |= {key: file.get_slice(key).get_shape() for key in file.keys()}  # noqa: SIM118
            except SafetensorError as error:
                raise ModelError(f"{path} is damaged: {error}.", "Fetch it again.") from None
        prefixes = {key.split(".")[0] for key in shapes}
        outputs = shapes.get("classifier.weight", [])[:1]
        return prefixes == {"model", "classifier"} and outputs == [1]

    @property
    def labels(self) -> list[str]:
        """The name of each output."""
        names = self.config.get("id2label") or {}
        count = len(names) or self.config.get("num_labels", 2)
        labels = [str(names.get(str(index), f"LABEL_{index}")) for index in range(count)]
        if self.config.get("architectures") == [OWN_ARCHITECTURE]:
            return labels
        if self.is_pooled and (count != 1 or labels == ["LABEL_0"]):
            return ["machine"]
        # Where the two tables disagree, both names are kept, and neither can be taken for certain.
        numbers = self.config.get("label2id") or {}
        others = {str(number): name for name, number in numbers.items() if name in labels}
        return [
            " or ".join(dict.fromkeys([label, others.get(str(index), label)]))
            for index, label in enumerate(labels)
        ]

    @property
    def is_bert_like(self) -> bool:
        """Whether it is an encoder of plain BERT layers, which every engine has a fast path for."""
        config, kind = self.config, self.config.get("model_type")
        # A configuration may hold the other name too, which transformers then ignores.
        activation = config.get("activation" if kind == "distilbert" else "hidden_act", "gelu")
        return kind in _BERT_LIKE and activation == "gelu" and not config.get("is_decoder")

    @property
    def pad_id(self) -> int:
        return int(self.config.get("pad_token_id") or 0)

    def build_path(self, name: str) -> Path:
        folder = self.builds / self.digest[:32]
        folder.mkdir(parents=True, exist_ok=True)
        return folder / name


def find_checkpoint(name: str, builds: Path, revision: str | None = None) -> Checkpoint:
    """A folder, or else a model of the hub, which is downloaded once."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if folder.exists() or name.startswith(("/", ".", "~")):
            raise ModelError(f"There is no model folder {name}.", "Check the path of --model.")
        folder = from_hub(name, builds, revision)
    if missing := missing_part(folder):
        raise ModelError(
            f"The model {name} has no {missing}.",
            "Save a sequence classifier and its tokenizer there with `save_pretrained`.",
        )
    return Checkpoint(name, folder, builds)


def read_settings(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, TypeError, ValueError) as error:
        raise ModelError(f"{path} can't be read: {error}.", "Repair or replace it.") from None
