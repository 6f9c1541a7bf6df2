"""The files that make a model, and fetching them from the hub."""

import hashlib
import logging
import os
from collections.abc import Iterable
from pathlib import Path

from mgtscore.errors import ModelError, first_line

log = logging.getLogger(__name__)

SAFETENSORS = "model*.safetensors"
_TORCH_WEIGHTS = "pytorch_model*.bin"
ADAPTER_FILE = "adapter_model.safetensors"
WEIGHTS = (SAFETENSORS, _TORCH_WEIGHTS, ADAPTER_FILE)
_VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")
SETTINGS = (
    *("config.json", "adapter_config.json", "*.index.json", "*token*.json", "merges.txt"),
    *("ngrams.safetensors", "tagger.*", *_VOCABULARIES),
)
# None of these shapes an encoding, so the digest leaves them out.
_COMPANIONS = ("mgtscore.json", "thresholds.json", "generation_config.json", "chat_template.*")


def from_hub(name: str, builds: Path, revision: str | None) -> Path:
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    from huggingface_hub import snapshot_download, try_to_load_from_cache

    try:
        # Our own download is used without asking the hub, so a model never changes unasked.
        # Another program's may lack files that it had no use for, such as mgtscore.json.
        config = try_to_load_from_cache(name, "config.json", revision=revision)
        if isinstance(config, str):
            folder = Path(config).parent
            if _receipt(folder, builds).exists() and not missing_part(folder):
                return folder
        log.info("Fetching %s.", name)
        for weights in WEIGHTS:
            patterns = [*SETTINGS, *_COMPANIONS, weights]
            folder = Path(
                snapshot_download(
                    name, revision=revision, allow_patterns=patterns, ignore_patterns="*/*"
                )
            )
            if matching(folder, weights):
                break
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        raise ModelError(
            f"The model {name} is no folder, and can't be downloaded ({first_line(error)}).",
            "Check the name and the network, or give a folder.",
        ) from None
    _receipt(folder, builds).touch()
    return folder


def _receipt(snapshot: Path, builds: Path) -> Path:
    return builds / f"fetched-{snapshot.name}"


def missing_part(folder: Path) -> str | None:
    parts = {
        "config.json": ["config.json"],
        "weights": WEIGHTS,
        "tokenizer": _VOCABULARIES,
    }
    return next((part for part, names in parts.items() if not matching(folder, *names)), None)


def digest_of(paths: Iterable[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(path.name.encode() + hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def matching(folder: Path, *patterns: str) -> list[Path]:
    return sorted({path for pattern in patterns for path in folder.glob(pattern)})
