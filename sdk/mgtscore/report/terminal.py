"""The result of `evaluate` as plain-text tables."""

import io
from collections.abc import Iterator, Mapping
from typing import Any

from rich.console import Console, RenderableType
from rich.table import Column, Table
from rich.text import Text

from mgtscore.metrics import PAN_KEYS

_WIDTH = 100
_NAME_WIDTH = 30
_MOST_NAMES = 30  # A `domain` column may well hold thousands of web hosts.

Figures = Mapping[str, Any]


def render_metrics(metrics: Figures) -> str:
    """Tables at most 100 columns wide, free of terminal escapes, with no final newline."""
    output = io.StringIO()
    console = Console(
        file=output,
        width=_WIDTH,
        height=25,  # Rich heeds the width on a dumb terminal only if it has a height too.
        color_system=None,
        force_jupyter=False,
        legacy_windows=False,
        markup=False,
        emoji=False,
    )
    for section in _sections(metrics):
        console.print(section, "", sep="\n")
    return "\n".join(line.rstrip() for line in output.getvalue().splitlines()).rstrip()


def _sections(metrics: Figures) -> Iterator[RenderableType]:
    rates = sorted(metrics["fpr"], key=float, reverse=True)
    yield _summary(metrics)
    yield _slice_table(metrics, rates)
    yield _threshold_table(metrics, rates)
    if metrics["pan"]:
        yield _pan_table(metrics)
    if metrics["notes"]:
        notes = Table.grid(padding=(0, 1))
        notes.add_column(no_wrap=True)
        notes.add_column(overflow="fold")
        for note in metrics["notes"]:
            notes.add_row("Note:", _printable(note))
        yield notes


def _summary(metrics: Figures) -> str:
    summary = (
        "Rows: {total:,} ({human:,} human, {machine:,} machine); "
        "{scored:,} scored, {without_score:,} without a score"
    ).format_map(metrics["rows"])
    if called := metrics["called_machine"]:
        summary += (
            f"\nCalled machine: {_percent(called['human'])} of human rows, "
            f"{_percent(called['machine'])} of machine rows"
        )
    return summary


def _slice_table(metrics: Figures, rates: list[str]) -> Table:
    def cells(figures: Figures) -> list[str]:
        tprs = (_percent(figures["tpr"][rate]) for rate in rates)
        return [f"{figures['machine']:,}", _number(figures["auroc"], ".4f"), *tprs]

    table = _table("", "machine rows", "AUROC", *(f"TPR at {_rate(rate)} FPR" for rate in rates))
    table.add_row("Overall", *cells(metrics["overall"]))
    for kind in "domain", "attack", "generator":
        if slices := metrics[f"by_{kind}"]:
            table.add_row(f"By {kind}")
            _add_named_rows(table, {name: cells(figures) for name, figures in slices.items()})
    return table


def _threshold_table(metrics: Figures, rates: list[str]) -> Table:
    def cells(figures: Figures) -> Iterator[str]:
        yield f"{figures['unattacked_human']:,}"
        for rate in rates:
            yield _number(figures["threshold"][rate], ".6g")
            yield _percent(figures["fpr"][rate], digits=2)

    headers = [header for rate in rates for header in (f"for {_rate(rate)}", "FPR")]
    table = _table("Thresholds", "unattacked humans", *headers)
    domains = metrics["thresholds"]
    _add_named_rows(table, {name: list(cells(figures)) for name, figures in domains.items()})
    return table


def _pan_table(metrics: Figures) -> Table:
    pan = metrics["pan"]
    table = _table("", f"{pan['unit']}s", "non-answers", *PAN_KEYS)
    figures = (_number(metrics[key], ".3f") for key in PAN_KEYS)
    table.add_row("PAN", f"{pan['cases']:,}", f"{pan['non_answers']:,}", *figures)
    return table


def _table(title: str, *headers: str) -> Table:
    names = Column(title, max_width=_NAME_WIDTH, no_wrap=True, overflow="ellipsis")
    figures = (Column(header, justify="right", overflow="fold") for header in headers)
    return Table(names, *figures, box=None, pad_edge=False)


def _add_named_rows(table: Table, cells_of: Mapping[str, list[str]]) -> None:
    for name in list(cells_of)[:_MOST_NAMES]:
        table.add_row(_printable(f"  {name}"), *cells_of[name])
    if len(cells_of) > _MOST_NAMES:
        table.add_row(f"  ({len(cells_of) - _MOST_NAMES:,} more in the JSON)")


def _printable(text: str) -> Text:
    """Users' words with control, bidirectional and invisible characters spelled out."""
    return Text("".join(char if char.isprintable() else ascii(char)[1:-1] for char in text))


def _number(figure: float | None, spec: str) -> str:
    return "-" if figure is None else format(figure, spec)


def _percent(share: float | None, digits: int = 1) -> str:
    return _number(share, f".{digits}%")


def _rate(rate: str) -> str:
    return f"{float(rate) * 100:g}%"
