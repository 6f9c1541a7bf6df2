import json

import pyarrow as pa
import pytest
from rich.cells import cell_len

from mgtscore.metrics import evaluate
from mgtscore.report import render_metrics


def render(**columns):
    return render_metrics(json.loads(json.dumps(evaluate(pa.table(columns)))))


def words_by_line(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_each_figure_is_in_its_place():
    lines = words_by_line(
        render(
            score=[n / 200 for n in range(100)] + [0.48, 0.9],
            verdict=["human"] * 101 + ["machine"],
            model=["human"] * 100 + ["mpt", "gpt2"],
            domain=["news"] * 102,
        )
    )
    assert lines[:2] == [
        "Rows: 102 (100 human, 2 machine); 102 scored, 0 without a score",
        "Called machine: 0.0% of human rows, 50.0% of machine rows",
    ]
    assert "Overall 2 0.9825 100.0% 50.0%" in lines
    assert "mpt 1 0.9650 100.0% 0.0%" in lines
    assert "news 100 0.47 5.00% 0.49 1.00%" in lines
    assert "PAN 102 0 0.983 0.917 0.990 0.667 0.833 0.878" in lines
    assert "By attack" not in lines


def test_undefined_figures_are_dashes_with_a_note():
    lines = words_by_line(render(score=[7.0], label=[1]))
    assert "Overall 1 - - -" in lines
    assert "Note: AUROC needs at least one human and one machine row with a score." in lines


@pytest.mark.parametrize("terminal", ["dumb", "xterm-256color"])
def test_labels_stay_text_and_lines_stay_short(monkeypatch, terminal):
    monkeypatch.setenv("TERM", terminal)
    monkeypatch.setenv("FORCE_COLOR", "1")
    monkeypatch.setenv("COLUMNS", "20")
    names = ["[bold]x[/] :smile:", "\x1b[2Ja\nb\u202e", "長" * 500]
    text = render(score=[-1.23456789e-100, 0.9] * 3, label=[0, 1] * 3, domain=sorted(names * 2))
    assert "[bold]x[/] :smile:" in text
    assert r"\x1b[2Ja\nb\u202e" in text
    assert "-1.23457e-100" in text
    assert all(line.isprintable() and cell_len(line) <= 100 for line in text.split("\n"))


def test_thousands_of_domains_are_cut_short():
    text = render(score=[0.5] * 2000, label=[0] * 2000, domain=list(range(2000)))
    assert "(1,970 more in the JSON)" in text
    assert len(text.splitlines()) < 100
