"""Shows a fitting's progress, and asks for checkpoints by the clock."""

import time
from datetime import timedelta
from typing import Any

import torch
import transformers

from mgtscore.meter import Meter

_CHECKPOINT_SECONDS = 120
_CLOCK_STEPS = 10


class Progress(transformers.TrainerCallback):  # type: ignore[misc]
    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._losses: dict[str, float] = {}

    def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        self._first_step = state.global_step
        self._started = self._saved = time.monotonic()

    def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
        names = {"loss": "loss", "eval_loss": "validation loss"}
        self._losses |= {name: logs[key] for key, name in names.items() if key in logs}

    def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
        step, steps, now = state.global_step, state.max_steps, time.monotonic()
        left = (now - self._started) / (step - self._first_step) * (steps - step)
        losses = "".join(f", {name} {value:.3f}" for name, value in self._losses.items())
        line = f"Step {step:,}/{steps:,}{losses}, {timedelta(seconds=round(left))} left"
        if state.is_world_process_zero:
            self._meter.update(line, step, steps)
        if step % _CLOCK_STEPS == 0:
            # The first one comes at once, so that a folder that can't take it fails early.
            is_due = step == _CLOCK_STEPS or now - self._saved >= _CHECKPOINT_SECONDS
            control.should_save = _first_workers(is_due)
            self._saved = now if control.should_save else self._saved


def _first_workers(choice: bool) -> bool:
    """Workers' clocks differ, and they must all save or none."""
    choices = [choice]
    if torch.distributed.is_initialized():
        torch.distributed.broadcast_object_list(choices)
    return choices[0]
