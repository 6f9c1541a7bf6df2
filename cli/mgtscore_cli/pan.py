"""`mgtscore pan`: what PAN's platform calls, in a container with no network and no home."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import click

from mgtscore.errors import InputError
from mgtscore_cli.evaluate import rule_option
from mgtscore_cli.export import announce
from mgtscore_cli.options import connection_options, scoring_options
from mgtscore_cli.score import score

ANSWERS = "predictions.jsonl"

_SCORES = ".scores.parquet"


@click.command()
@click.argument("cases", metavar="INPUT")
@click.argument("folder", metavar="OUTDIR", type=click.Path(path_type=Path))
@rule_option
@click.option("--server", metavar="HOST:PORT", help="Score on this server, with its model.")
@connection_options
@scoring_options
def pan(cases: str, folder: Path, rule: str, **options: Any) -> None:
    """Answer PAN's Voight-Kampff task, in OUTDIR/predictions.jsonl.

    INPUT holds 2024's pairs or 2025's single texts. Once the model is on this machine, the command
    needs no network, and no writable folder but OUTDIR.
    """
    from mgtscore.corpus import check_writable
    from mgtscore.export.answers import make_folder
    from mgtscore.export.pan import read_cases, write_pan

    read_cases(cases)  # Bad ids are refused before a model is loaded.
    folder = Path(make_folder(folder)).expanduser()
    check_writable(str(folder / ANSWERS), [cases])
    assert score.callback
    try:
        with _somewhere_to_write(folder) as keeps_state:
            options |= {"fpr": None} | (
                {} if keeps_state or options["server"] else _uncached(options)
            )
            score.callback(files=(cases,), output=str(folder / _SCORES), sample=None, **options)
        announce(write_pan(folder / _SCORES, cases, folder / ANSWERS, rule=rule))
    finally:
        (folder / _SCORES).unlink(missing_ok=True)


def _uncached(options: dict[str, Any]) -> dict[str, bool]:
    """A private Redis would be thrown away unread."""
    return {} if options["redis_url"] else {"no_cache": True}


@contextmanager
def _somewhere_to_write(output: Path) -> Iterator[bool]:
    """Stand-ins, for this run, for the folders that are read-only. Says if the state is kept."""
    from mgtscore.folders import state_folder, state_home

    with ExitStack() as stack:
        try:
            tempfile.TemporaryFile().close()
            has_temporary_folder = Path(tempfile.gettempdir()) != Path.cwd()
        except OSError:
            has_temporary_folder = False
        if not has_temporary_folder:
            own = tempfile.TemporaryDirectory(prefix=".", dir=output.absolute())
            stack.enter_context(_environment(TMPDIR=stack.enter_context(own)))
        try:
            for part in "models", "runs":
                tempfile.TemporaryFile(dir=state_folder(part)).close()
            keeps_state = True
        except (InputError, OSError):
            keeps_state = False
            home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mgtscore-")))
            _lend_builds(state_home() / "models", home / "models")
            stack.enter_context(_environment(MGTSCORE_HOME=str(home)))
        yield keeps_state


def _lend_builds(built: Path, stand_in: Path) -> None:
    """Link what was built with the image, so that only what is missing is built again."""
    with suppress(OSError):
        for file in built.rglob("*"):
            if file.is_file() and file.suffix != ".lock" and "-draft" not in file.stem:
                link = stand_in / file.relative_to(built)
                link.parent.mkdir(parents=True, exist_ok=True)
                # An empty file is a download's receipt, which may be touched again.
                (os.symlink if file.stat().st_size else shutil.copyfile)(file, link)


@contextmanager
def _environment(**variables: str) -> Iterator[None]:
    """The worker is another process, and finds its folders there."""
    before = dict(os.environ)
    os.environ.update(variables)
    tempfile.tempdir = None  # So that it looks again.
    try:
        yield
    finally:
        os.environ.clear()
        os.environ.update(before)
        tempfile.tempdir = None
