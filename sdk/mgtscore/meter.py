"""Progress on standard error: a bar on a terminal, and anywhere else a line now and then."""

import sys
import time
from typing import Self

from rich.console import Console
from rich.progress import BarColumn, Progress, TextColumn

_LINE_SECONDS = 30


class Meter:
    def __init__(self, *, bar: bool = True) -> None:
        """Without `bar` it writes lines even on a terminal, for one that also shows data."""
        console = Console(stderr=True)
        self._bar = Progress(
            BarColumn(bar_width=20),
            TextColumn("{task.description}", markup=False),
            console=console,
            transient=True,
            redirect_stdout=False,
            disable=not (bar and console.is_terminal),
        )
        self._task = self._bar.add_task("Starting", total=None)
        self._printed = time.monotonic()

    def __enter__(self) -> Self:
        self._bar.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.stop()

    def update(self, line: str, done: float, total: float | None) -> None:
        """Until there is a total, the bar only pulses."""
        self._bar.update(self._task, description=line, completed=done, total=total)
        if self._bar.disable and time.monotonic() - self._printed >= _LINE_SECONDS:
            print(line, file=sys.stderr, flush=True)
            self._printed = time.monotonic()
