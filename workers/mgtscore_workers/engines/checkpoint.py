"""A Hugging Face sequence classifier on disk, and what can be told of it without loading it."""

import hashlib
import json
import logging
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from mgtscore.errors import ModelError, first_line

log = logging.getLogger(__name__)

_SAFETENSORS = "model*.safetensors"
_TORCH_WEIGHTS = "pytorch_model*.bin"
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")
_SETTINGS = ("config.json", "*.index.json", "*token*.json", "merges.txt", *_VOCABULARIES)

# These ignore masked tokens on the right. Any other architecture gets its windows unpadded.
_PADDABLE = {"bert", "deberta", "deberta-v2", "distilbert", "roberta", "xlm-roberta"}

OWN_SETTINGS = "mgtscore.json"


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
        return _matching(self.folder, _SAFETENSORS) or _matching(self.folder, _TORCH_WEIGHTS)

    @cached_property
    def digest(self) -> str:
        """A hash of the weights, the configuration and the tokenizer, wherever they lie."""
        digest = hashlib.sha256()
        for path in self._stamps:
            with path.open("rb") as file:
                digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
        return digest.hexdigest()

    @cached_property
    def _stamps(self) -> dict[Path, int]:
        files = [*_matching(self.folder, *_SETTINGS), *self.weights]
        return {path: path.stat().st_mtime_ns for path in files}

    def require_unchanged(self) -> None:
        """New weights under the old digest would poison the cache."""
        if any(path.stat().st_mtime_ns != stamp for path, stamp in self._stamps.items()):
            raise ModelError(f"The files of {self.name} changed while in use.", "Start again.")

    @cached_property
    def is_desklib(self) -> bool:
        """Whether it is a backbone under `model` and a `classifier` with a single output."""
        from safetensors import SafetensorError, safe_open

        if self.config.get("architectures") == ["DesklibAIDetectionModel"]:
            return True
        shapes: dict[str, list[int]] = {}
        for path in _matching(self.folder, _SAFETENSORS):
            try:
                with safe_open(path, "numpy") as file:
                    shapes |= {key: file.get_slice(key).get_shape() for key in file.keys()}  # noqa: SIM118
            except SafetensorError as error:
                raise ModelError(f"{path} is damaged: {error}.", "Fetch it again.") from None
        prefixes = {key.split(".")[0] for key in shapes}
        return prefixes == {"model", "classifier"} and shapes.get("classifier.weight", [])[:1] == [
            1
        ]

    @property
    def labels(self) -> list[str]:
        """The name of each output."""
        names = self.config.get("id2label") or {}
        count = len(names) or self.config.get("num_labels", 2)
        labels = [str(names.get(str(index), f"LABEL_{index}")) for index in range(count)]
        if self.is_desklib and (count != 1 or labels == ["LABEL_0"]):
            return ["machine"]
        # Where the two tables disagree, both names are kept, and neither can be taken for certain.
        numbers = self.config.get("label2id") or {}
        others = {str(number): name for name, number in numbers.items() if name in labels}
        return [
            " or ".join(dict.fromkeys([label, others.get(str(index), label)]))
            for index, label in enumerate(labels)
        ]

    @property
    def is_paddable(self) -> bool:
        return self.config.get("model_type") in _PADDABLE

    def build_path(self, name: str) -> Path:
        folder = self.builds / self.digest[:32]
        folder.mkdir(parents=True, exist_ok=True)
        return folder / name


def find_checkpoint(name: str, builds: Path) -> Checkpoint:
    """A folder, or else a model of the hub, which is downloaded once."""
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if folder.exists() or name.startswith(("/", ".", "~")):
            raise ModelError(f"There is no model folder {name}.", "Check the path of --model.")
        folder = _from_hub(name, builds)
    if missing := _missing_part(folder):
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


def _from_hub(name: str, builds: Path) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        # Our own download is used without asking the hub, so a model never changes unasked.
        # Another program's may lack files that it had no use for, such as mgtscore.json.
        config = try_to_load_from_cache(name, "config.json")
        if isinstance(config, str):
            folder = Path(config).parent
            if _receipt(folder, builds).exists() and not _missing_part(folder):
                return folder
        log.info("Fetching %s.", name)
        for weights in (_SAFETENSORS, _TORCH_WEIGHTS):
            patterns = [*_SETTINGS, OWN_SETTINGS, weights]
            folder = Path(snapshot_download(name, allow_patterns=patterns, ignore_patterns="*/*"))
            if _matching(folder, weights):
                break
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        raise ModelError(
            f"The model {name} is no folder, and can't be downloaded ({first_line(error)}).",
            "Check the name and the network, or give --model a folder.",
        ) from None
    _receipt(folder, builds).touch()
    return folder


def _receipt(snapshot: Path, builds: Path) -> Path:
    return builds / f"fetched-{snapshot.name}"


def _missing_part(folder: Path) -> str | None:
    parts = {
        "config.json": ["config.json"],
        "weights": [_SAFETENSORS, _TORCH_WEIGHTS],
        "tokenizer": _VOCABULARIES,
    }
    return next((part for part, names in parts.items() if not _matching(folder, *names)), None)


def _matching(folder: Path, *patterns: str) -> list[Path]:
    return sorted({path for pattern in patterns for path in folder.glob(pattern)})
