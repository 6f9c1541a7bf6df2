"""A report as one figure."""

import math

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from mgtscore_cli.benchmark.report import Latency, Report, Scaling

_NUMBER = "{x:,g}"


def draw(report: Report) -> Figure:
    count = 2 + bool(report.latency) + bool(report.scaling)
    rows = -(-count // 2)
    figure = Figure(figsize=(11, 4 * rows), dpi=120, layout="constrained")
    panels = (figure.add_subplot(rows, 2, place + 1) for place in range(count))
    _throughput(next(panels), report)
    _stages(next(panels), report)
    if report.latency:
        _latency(next(panels), report.latency)
    if report.scaling:
        _scaling(next(panels), report.scaling)
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    model = report.model
    title = f"{model.name} ({model.engine}, {model.precision}), with {report.corpus}"
    figure.suptitle(title.replace("$", r"\$"), wrap=True)
    return figure


def _throughput(axes: Axes, report: Report) -> None:
    for name, job in report.jobs.items():
        bar = axes.barh(name, job.documents_per_second, height=0.5)
        label = f"{job.documents_per_second:,.1f}\n{job.tokens_per_second:,.0f} tokens/s"
        axes.bar_label(bar, [label], padding=4)
    axes.margins(x=0.4)
    axes.set_ylim(1.5, -0.5)
    axes.xaxis.set_major_formatter(_NUMBER)
    axes.set(title="A job's throughput, by the cache's state", xlabel="documents/s")


def _stages(axes: Axes, report: Report) -> None:
    stages, width = list(report.cold.stage_seconds), 0.8 / len(report.jobs)
    for number, (name, job) in enumerate(report.jobs.items()):
        places = [place - 0.4 + (number + 0.5) * width for place in range(len(stages))]
        label = f"{name} (bottleneck: {job.bottleneck})"
        bars = axes.bar(places, list(map(job.share, stages)), width, label=label)
        axes.bar_label(bars, fmt="{:.0%}", fontsize=8)
    axes.set_xticks(range(len(stages)), stages)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.set(title="Each stage's share of the busy time", ylim=(0, 1.08))
    axes.legend(frameon=False)


def _latency(axes: Axes, latency: Latency) -> None:
    rates = [step.offered_per_second for step in latency.steps]
    deadline = 1000 * latency.deadline_seconds
    for name in latency.steps[0].milliseconds:
        found = [step.milliseconds[name] for step in latency.steps]
        if waits := [min(each, deadline) for each in found if each is not None]:
            axes.plot(rates, waits, marker="o", label=name)
    if any(each == math.inf for step in latency.steps for each in step.milliseconds.values()):
        axes.axhline(deadline, color="grey", linestyle=":", label="no answer by then")
    axes.axvline(latency.capacity_per_second, color="grey", linestyle="--", label="capacity")
    axes.set(title="Online latency", xlabel="calls/s offered", ylabel="ms", yscale="log")
    axes.set_xlim(left=0)
    axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.yaxis.set_major_formatter(_NUMBER)
    axes.yaxis.set_minor_formatter(NullFormatter())
    axes.legend(frameon=False)


def _scaling(axes: Axes, scaling: Scaling) -> None:
    workers = [size.workers for size in scaling.sizes]
    paces = [size.documents_per_second for size in scaling.sizes]
    axes.plot(workers, paces, marker="o", label="measured")
    axes.plot(workers, [n * paces[0] for n in workers], "--", color="grey", label="linear")
    axes.set(title="Scaling, with a cold cache", xlabel=scaling.unit, ylabel="documents/s")
    axes.set_xticks(workers)
    axes.yaxis.set_major_formatter(_NUMBER)
    axes.set_ylim(bottom=0)
    axes.legend(frameon=False)
