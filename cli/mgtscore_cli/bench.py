"""`mgtscore bench`: how much a cluster can score, and what holds it back."""

from pathlib import Path
from typing import Any

import click

from mgtscore_cli.options import (
    connection_options,
    reading_options,
    scoring_options,
    server_settings,
)

_WORDS = 200


@click.command()
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option(
    "-o",
    "--output",
    type=click.Path(file_okay=False, writable=True, path_type=Path),
    metavar="DIR",
    help="Also write bench.txt, bench.json and bench.png to this folder.",
)
@click.option(
    "--seconds",
    type=click.IntRange(1, 86400),
    default=90,
    metavar="N",
    show_default=True,
    help="Measure for about this long, not counting the start of clusters.",
)
@click.option(
    "--words",
    type=click.IntRange(1, 100_000),
    metavar="N",
    help=f"Without files, the mean length of the generated texts.  [default: {_WORDS}]",
)
@click.option("--no-scaling", is_flag=True, help="Don't also start smaller private clusters.")
@click.option("--server", metavar="HOST:PORT", help="Measure this server, with its model.")
@connection_options
@scoring_options
@reading_options
def bench(
    files: tuple[str, ...],
    output: Path | None,
    seconds: int,
    words: int | None,
    no_scaling: bool,
    **options: Any,
) -> None:
    """Measure throughput, latency, the bottleneck, scaling and quality.

    It scores a sample of the files, or generated texts, on a private cluster or on --server. It
    loads a server fully, and past that, so other callers will wait longer meanwhile.
    """
    from mgtscore_cli.benchmark.clusters import Cluster
    from mgtscore_cli.benchmark.run import measure
    from mgtscore_cli.benchmark.table import render
    from mgtscore_cli.benchmark.texts import Texts
    from mgtscore_cli.inputs import open_corpus

    if files and words:
        raise click.UsageError("--words is for generated texts: drop it, or the files.")
    cluster = Cluster(options, {"ray_address": "local", **server_settings(options)})
    texts = (
        Texts.sampled(open_corpus(files, options)) if files else Texts.generated(words or _WORDS)
    )
    if output:
        output.mkdir(parents=True, exist_ok=True)
    report = measure(cluster, texts, seconds, scales=not no_scaling)
    click.echo(table := render(report))
    if output:
        from mgtscore_cli.benchmark.plots import draw

        (output / "bench.txt").write_text(f"{table}\n", errors="replace")
        (output / "bench.json").write_bytes(report.to_json())
        draw(report).savefig(output / "bench.png")
