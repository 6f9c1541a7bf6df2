"""The progress bar and the closing summary, both on standard error."""

import time
from collections.abc import Callable, Iterable
from datetime import timedelta

import click
from rich.console import Console
from rich.live import Live
from rich.progress import BarColumn, Progress, TextColumn

from mgtscore.errors import InputError
from mgtscore.rates import percent
from mgtscore.records import JobStatus, ModelInfo

# Without a terminal, a line now and then takes the bar's place.
_LOG_SECONDS = 30


def follow(
    statuses: Iterable[JobStatus], fraction_read: Callable[[], float] | None = None
) -> JobStatus:
    """Show a job's progress until it ends. `fraction_read` sizes an input that is still coming."""
    console = Console(stderr=True)
    columns = BarColumn(bar_width=20), TextColumn("{task.description}")
    bar = Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    )
    started = logged = time.monotonic()
    done_at_start = None
    with bar:
        task = bar.add_task("Starting", total=None)
        for status in statuses:
            done, now = status.tally.documents, time.monotonic()
            done_at_start = done if done_at_start is None else done_at_start
            total = _total(status, fraction_read)
            line = _describe(status, total, (done - done_at_start) / max(now - started, 1e-9))
            bar.update(task, description=line, completed=done, total=total)
            if bar.disable and now - logged >= _LOG_SECONDS:
                click.echo(line, err=True)
                logged = now
    return status


def uploading(fraction_read: Callable[[], float]) -> Live:
    return Live(
        get_renderable=lambda: f"Uploading, {fraction_read():.0%}",
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


def summarise(status: JobStatus, seconds: float | None = None) -> None:
    """Also raises if every row has an error, which no script should take for a success."""
    tally, model = status.tally, status.model
    judged = tally.documents - tally.errors
    pace = f" in {seconds:,.1f} s ({tally.documents / seconds:,.1f}/s)" if seconds else ""
    human = judged - tally.machine - tally.undecided
    lines = [
        f"Scored {judged - tally.skipped:,} of {tally.documents:,} documents{pace}.",
        f"  verdicts  {tally.machine:,} machine, {human:,} human, {tally.undecided:,} undecided",
        f"  work      {tally.encoded:,} encoded ({tally.tokens:,} tokens), "
        f"{tally.cache_hits:,} cache hits, {tally.duplicates:,} duplicates",
    ]
    if model:
        lines.append(
            f"  model     {model.name} ({model.preprocess}, {model.engine}, {model.precision})"
        )
        lines.append(f"  threshold {_threshold(model)}")
    if tally.skipped:
        lines.append(f"  skipped   {tally.skipped:,} in other languages: undecided, with no score")
    if tally.errors:
        lines.append(f"  errors    {tally.errors:,} without a score: see the `error` column")
    click.echo("\n".join(lines), err=True)
    if tally.errors and not judged:
        raise InputError("No row could be scored.", "See the `error` column, and --text-column.")


def _threshold(model: ModelInfo) -> str:
    if model.fpr is None:
        return f"{model.threshold:g}, which promises no rate: see `mgtscore calibrate`"
    rate = f"a false-positive rate of {percent(model.fpr)}"
    if model.threshold_by:
        return f"one for each {model.threshold_by} ({model.threshold:.6g} overall), for {rate}"
    if model.threshold == 1:
        return f"1, which no score exceeds: no lower one is known to keep {rate}"
    return f"{model.threshold:.6g}, for {rate}"


def _total(status: JobStatus, fraction_read: Callable[[], float] | None) -> int | None:
    if status.input_complete:
        return status.rows_read
    fraction = fraction_read() if fraction_read else 0
    return round(status.rows_read / fraction) if fraction and status.rows_read else None


def _describe(status: JobStatus, total: int | None, rate: float) -> str:
    done = status.tally.documents
    parts = [
        f"{done:,}/{total:,}" if total else f"{done:,}",
        f"{rate:,.1f} documents/s",
        f"{status.tally.cache_hits:,} cache hits",
    ]
    if total and rate:
        parts.append(f"{timedelta(seconds=round(max(0, total - done) / rate))} left")
    return ", ".join(parts)
