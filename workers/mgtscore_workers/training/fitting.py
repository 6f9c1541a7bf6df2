"""Fits the encoder with transformers' Trainer, and saves it in the layout that scoring loads."""

import json
import logging
import math
from dataclasses import dataclass
from operator import itemgetter
from pathlib import Path
from typing import Any, Self

import peft
import torch
import transformers
from safetensors.torch import save_file
from torch import Tensor, nn

from mgtscore.errors import ModelError
from mgtscore.meter import Meter
from mgtscore_workers.engines.builds import built
from mgtscore_workers.engines.checkpoint import OWN_ARCHITECTURE, Checkpoint
from mgtscore_workers.engines.devices import core_count, local_device
from mgtscore_workers.engines.loading import load_backbone
from mgtscore_workers.engines.model_files import ADAPTER_FILE
from mgtscore_workers.engines.networks import Pooled
from mgtscore_workers.engines.tokenizer import WindowTokenizer
from mgtscore_workers.training.batches import Batches
from mgtscore_workers.training.examples import Examples, Rows
from mgtscore_workers.training.progress import Progress
from mgtscore_workers.training.recipes import Recipe

log = logging.getLogger(__name__)

_WARM_UP_SHARE = 0.06
_LOSS_POINTS = 40
_VALIDATIONS = 4
_STALE_KEYS = ("_name_or_path", "label2id", "num_labels", "problem_type", "adapted_backbone")


@dataclass(frozen=True)
class Fitting:
    """All that a worker needs, wherever it runs."""

    examples: Path
    recipe: Recipe
    backbone: Checkpoint
    train: list[Rows]
    validation: list[Rows]
    folder: Path
    """The model goes into `model`, and the Trainer's checkpoints beside it."""

    @property
    def model_folder(self) -> Path:
        return self.folder / "model"

    @property
    def outcome_path(self) -> Path:
        return self.folder / "fitted.json"


class _Objective(nn.Module):
    """Cross-entropy on the network's logits, plus the features' where the recipe joins them."""

    def __init__(self, network: nn.Module, features: int, outputs: int, dropout: bool) -> None:
        super().__init__()
        self.network = network
        self.factor_weights = nn.Parameter(torch.zeros(features, outputs), features > 0)
        self._dropout = dropout

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and self._dropout)

    def forward(
        self, ids: Tensor, mask: Tensor, features: Tensor, labels: Tensor
    ) -> dict[str, Tensor]:
        joined = (features[:, :, None] * self.factor_weights).sum(1)
        logits = self.network(ids, mask).float() + joined
        if logits.shape[1] > 1:
            return {"loss": nn.functional.cross_entropy(logits, labels)}
        loss = nn.functional.binary_cross_entropy_with_logits(logits[:, 0], labels.float())
        return {"loss": loss}


class _Arguments(transformers.TrainingArguments):  # type: ignore[misc]
    @property
    def n_gpu(self) -> int:
        """Several GPUs get a process each, from Ray Train, and not a thread each from Trainer."""
        return min(1, int(super().n_gpu))


class _DivergenceCheck(transformers.TrainerCallback):  # type: ignore[misc]
    def on_log(self, args: Any, state: Any, control: Any, model: nn.Module, **_: Any) -> None:
        """The Trainer logs after its last step too, so no broken weights are ever saved."""
        if not all(parameter.isfinite().all() for parameter in model.parameters()):
            raise ModelError(
                f"Training diverged by step {state.global_step} of {state.max_steps}.",
                "Start afresh, in an empty folder, with a lower --learning-rate.",
            )


def training_precision(backbone: Checkpoint) -> str:
    # transformers' first DeBERTa masks with a number that bf16 can't hold.
    can_train = backbone.config.get("model_type") != "deberta"
    return "bf16" if can_train and "bf16" in local_device().describe()[1] else "fp32"


def fit(fitting: Fitting, threads: int | None = None) -> None:
    """Goes on from the last checkpoint in the folder, if there is one."""
    recipe, examples = fitting.recipe, Examples.load(fitting.examples)
    torch.set_num_threads(threads or core_count())
    transformers.set_seed(recipe.seed)
    backbone = load_backbone(fitting.backbone, recipe.layers)
    outputs = examples.outputs
    network = _network(backbone, recipe, len(outputs))
    objective = _Objective(network, examples.features.shape[1], len(outputs), recipe.dropout)
    tokenizer = WindowTokenizer(fitting.backbone, recipe.window_tokens)
    train, validation = (
        Batches(examples, recipe, tokenizer, fitting.backbone.pad_id, plan)
        for plan in (fitting.train, fitting.validation)
    )
    meter = Meter()
    trainer = transformers.Trainer(
        objective,
        _arguments(fitting),
        data_collator=itemgetter(0),
        train_dataset=train,
        eval_dataset=validation,
        callbacks=[Progress(meter), _DivergenceCheck()],
    )
    trainer.remove_callback(transformers.PrinterCallback)
    with meter:
        trainer.train(resume_from_checkpoint=_last_whole_checkpoint(fitting.folder))
    if trainer.is_world_process_zero():
        _save(network, backbone.config.to_diff_dict(), outputs, fitting)
        outcome = {
            "factor_weights": objective.factor_weights.tolist(),
            "history": trainer.state.log_history,
        }
        built(fitting.outcome_path, lambda path: path.write_text(json.dumps(outcome)))


def _network(backbone: Any, recipe: Recipe, outputs: int) -> Any:
    network = Pooled(backbone, recipe.pooling, outputs, recipe.head_dropout)
    if not (rank := recipe.lora_rank):
        return network
    linear = [
        name
        for name, module in network.model.named_modules(prefix="model")
        if isinstance(module, nn.Linear | transformers.Conv1D)
    ]
    settings = peft.LoraConfig(
        r=rank, lora_alpha=2 * rank, target_modules=linear, modules_to_save=["classifier"]
    )
    return peft.get_peft_model(network, settings)


def _arguments(fitting: Fitting) -> _Arguments:
    recipe = fitting.recipe
    validations = math.ceil(recipe.epochs) if recipe.epochs > 1 else _VALIDATIONS
    return _Arguments(
        output_dir=str(fitting.folder),
        # The plan holds every epoch, and each of its items is a whole batch.
        num_train_epochs=1,
        per_device_train_batch_size=1,
        per_device_eval_batch_size=1,
        train_sampling_strategy="sequential",
        learning_rate=recipe.learning_rate,
        warmup_steps=_WARM_UP_SHARE,
        weight_decay=0.01,
        use_cpu=local_device().kind == "cpu",
        bf16=training_precision(fitting.backbone) == "bf16",
        seed=recipe.seed,
        eval_strategy="steps" if fitting.validation else "no",
        eval_steps=1 / max(2, validations),
        prediction_loss_only=True,
        logging_steps=1 / _LOSS_POINTS,
        logging_nan_inf_filter=False,
        save_strategy="no",  # Progress asks for one by the clock.
        save_total_limit=2,
        remove_unused_columns=False,
        ddp_find_unused_parameters=not recipe.lora_rank,
        disable_tqdm=True,
        report_to="none",
    )


def _last_whole_checkpoint(folder: Path) -> str | None:
    """The Trainer writes its state last, so one without it was cut off."""
    whole = [
        path.parent
        for path in folder.glob("checkpoint-*/trainer_state.json")
        if path.stat().st_size
    ]
    last = max(whole, key=lambda path: int(path.name.split("-")[1]), default=None)
    if last:
        log.info("Resuming from step %s.", last.name.split("-")[1])
    return str(last) if last else None


def _save(network: Any, config: dict[str, Any], outputs: list[str], fitting: Fitting) -> None:
    recipe, backbone, folder = fitting.recipe, fitting.backbone, fitting.model_folder
    folder.mkdir(exist_ok=True)
    config = {key: value for key, value in config.items() if key not in _STALE_KEYS} | {
        "architectures": [OWN_ARCHITECTURE],
        "id2label": dict(enumerate(outputs)),
        "pooling": recipe.pooling,
        "window_tokens": recipe.window_tokens,
    }
    if recipe.lora_rank:
        config["adapted_backbone"] = backbone.reference()
        network.peft_config["default"].save_pretrained(folder)
        weights = peft.get_peft_model_state_dict(network, save_embedding_layers=False)
        save_file({key: value.half() for key, value in weights.items()}, folder / ADAPTER_FILE)
    else:
        save_file(network.state_dict(), folder / "model.safetensors")
    (folder / "config.json").write_text(json.dumps(config, indent=2) + "\n")
    transformers.AutoTokenizer.from_pretrained(backbone.folder).save_pretrained(folder)
