"""`mgtscore pan`: what PAN's platform calls, in a container with no network and no home."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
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
        with _somewhere_to_write(folder) as is_confined:
            # A private Redis needs the state folder for its data, and /tmp for its socket.
            if is_confined and not options["redis_url"]:
                options["no_cache"] = True
            score.callback(
                files=(cases,), output=str(folder / _SCORES), sample=None, fpr=None, **options
            )
        announce(write_pan(folder / _SCORES, cases, folder / ANSWERS, rule=rule))
    finally:
        (folder / _SCORES).unlink(missing_ok=True)


@contextmanager
def _somewhere_to_write(output: Path) -> Iterator[bool]:
    """Stand-ins, for this run, for the folders that are read-only. Says if it took any."""
    from mgtscore.folders import state_folder, state_home

    with ExitStack() as stack:
        # Python's last resort is the working folder, which may hold the input.
        if not (has_temporary := _is_writable(tempfile.gettempdir, unless=Path.cwd())):
            own = tempfile.TemporaryDirectory(prefix=".", dir=output.absolute())
            stack.enter_context(_environment(TMPDIR=stack.enter_context(own)))
        if not (has_state := _is_writable(lambda: state_folder("runs"))):
            home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="mgtscore-")))
            _lend_builds(state_home() / "models", home / "models")
            stack.enter_context(_environment(MGTSCORE_HOME=str(home)))
        yield not (has_temporary and has_state)


def _is_writable(find: Callable[[], str | Path], unless: Path | None = None) -> bool:
    with suppress(InputError, OSError), tempfile.TemporaryFile(dir=(folder := find())):
        return Path(folder) != unless
    return False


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
