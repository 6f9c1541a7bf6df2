"""`mgtscore score`: files in, one file of results out."""

import time
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from mgtscore.errors import MgtscoreError
from mgtscore_cli.options import output_option, reading_options, scoring_options, verdict_options

if TYPE_CHECKING:
    from mgtscore.corpus import Corpus


@click.command()
@click.argument("files", metavar="FILE...", nargs=-1, required=True)
@output_option
@click.option("--server", metavar="HOST:PORT", help="Score on this server, with its model.")
@scoring_options
@verdict_options
@reading_options
def score(files: tuple[str, ...], output: str, server: str | None, **options: Any) -> None:
    """Score every row of the files or folders, and write the results in input order.

    A FILE is CSV, TSV, JSON Lines, JSON, Parquet or plain text, also as .gz or .zst. A row that
    can't be scored gets an `error` in place of a score.
    """
    from mgtscore.corpus import check_output
    from mgtscore_cli.inputs import open_corpus

    corpus = open_corpus(files, options)
    check_output(output, corpus.files)
    if server is not None:
        _refuse_the_servers_options(corpus, options)
        _score_on(server, corpus, output, options["fpr"])
    else:
        from mgtscore.installation import require_cluster_extra

        require_cluster_extra()
        from mgtscore_cli.local import score_locally

        score_locally(corpus, output, options)


def _refuse_the_servers_options(corpus: "Corpus", options: dict[str, Any]) -> None:
    context = click.get_current_context()
    for name in options.keys() - {"fpr", *vars(corpus.options)}:
        if context.get_parameter_source(name) is ParameterSource.COMMANDLINE:
            raise click.UsageError(
                f"--{name.replace('_', '-')} is the server's choice: give it to `mgtscore serve`."
            )


def _score_on(server: str, corpus: "Corpus", output: str, fpr: float | None) -> None:
    from mgtscore import Client
    from mgtscore_cli.inputs import keep_groups
    from mgtscore_cli.progress import follow, summarise, uploading

    with Client(server) as client:
        keep_groups(corpus, client.info().model)
        started = time.monotonic()
        with uploading(lambda: corpus.fraction_read):
            job = client.submit(corpus, fpr=fpr)
        try:
            status = follow(job.watch())
            job.save(output)
        except (KeyboardInterrupt, BrokenPipeError):
            with suppress(MgtscoreError):
                job.delete()
            raise
        except Exception:
            # Hours of work may be in it.
            click.echo(
                f"Job {job.id} is still on the server: see `mgtscore jobs --help`.", err=True
            )
            raise
        with suppress(MgtscoreError):
            job.delete()
    summarise(status, time.monotonic() - started)
