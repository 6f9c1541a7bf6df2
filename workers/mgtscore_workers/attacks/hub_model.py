"""Loads an attack's model through transformers. No code from the checkpoint is ever run."""

import logging
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

from mgtscore.errors import ModelError, first_line

log = logging.getLogger(__name__)


def load_model(name: str, auto_class: Callable[[Any], str], remedy: str) -> tuple[Any, Any]:
    """The model, on a GPU if there is one, and its tokenizer.

    `auto_class` names the transformers class that loads a model of the given configuration.
    """
    if name.startswith(("/", ".", "~")):
        name = str(Path(name).expanduser())
        if not Path(name).is_dir():
            raise ModelError(f"There is no model folder {name}.", remedy)
    os.environ.setdefault("HF_HUB_DISABLE_TELEMETRY", "1")
    # Otherwise loading old weights asks the hub to open a pull request that converts them.
    os.environ.setdefault("DISABLE_SAFETENSORS_CONVERSION", "1")
    import transformers

    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    log.info("Loading %s.", name)
    try:
        config = transformers.AutoConfig.from_pretrained(name, trust_remote_code=False)
        tokenizer = transformers.AutoTokenizer.from_pretrained(name, trust_remote_code=False)
        model, report = getattr(transformers, auto_class(config)).from_pretrained(
            name, dtype=torch.float32, output_loading_info=True, trust_remote_code=False
        )
    except Exception as error:  # The hub's client raises its HTTP library's errors too.
        raise ModelError(
            f"The model {name} can't be loaded: {first_line(error)}.", remedy
        ) from None
    # transformers would fill them with random numbers, and the attack would write noise.
    if missing := report["missing_keys"]:
        raise ModelError(f"The model {name} lacks {min(missing)}.", remedy)
    return model.to("cuda" if torch.cuda.is_available() else "cpu").eval(), tokenizer
