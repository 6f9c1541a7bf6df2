"""Results as a file that appears whole or not at all."""

import os
import secrets
import stat
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path

import pyarrow as pa

from mgtscore.corpus.files import Source, is_uri, locate
from mgtscore.corpus.formats import FORMATS, Writer, compression_of, format_of, json_lines
from mgtscore.corpus.schemas import conform
from mgtscore.errors import InputError

STDOUT = "-"


def write_table(path: Source, schema: pa.Schema, batches: Iterable[pa.RecordBatch]) -> int:
    """Stream the batches to a file in its suffix's format, and return the number of rows.

    The path `-` writes JSON Lines to standard output.
    """
    rows = 0

    def conformed() -> Iterator[pa.RecordBatch]:
        nonlocal rows
        for batch in batches:
            rows += batch.num_rows
            yield conform(batch, schema)

    name = os.fspath(path)
    if name == STDOUT:
        sys.stdout.flush()
        json_lines.write(sys.stdout.buffer, schema, conformed())
        sys.stdout.buffer.flush()
        return rows
    check_output(name, [])
    with (
        _replacing(_target(name)) as draft,
        pa.output_stream(draft, compression_of(name), buffer_size=2**20) as sink,
    ):
        _writer(name)(sink, schema, conformed())
    return rows


def write_batches(path: Source, batches: Iterator[pa.RecordBatch]) -> int:
    """`write_table` for one or more batches of a single schema."""
    first = next(batches)
    return write_table(path, first.schema, chain([first], batches))


def check_output(path: Source, inputs: Sequence[Source]) -> None:
    """Refuse now an output that couldn't be written, or would destroy an input, hours later."""
    name = os.fspath(path)
    if name != STDOUT:
        check_writable(name, inputs)
        _writer(name)


def check_writable(name: str, inputs: Sequence[Source]) -> None:
    """`check_output` for a file of any format."""
    if is_uri(name):
        raise InputError(f"The output {name} is a URI.", "Give a local path.")
    target = _target(name)
    if not target.parent.is_dir():
        raise InputError(f"The folder of {name} doesn't exist.", "Create it first.")
    if not os.access(target.parent, os.W_OK | os.X_OK):
        raise InputError(f"The folder of {name} isn't writable.", "Choose another output.")
    if not target.exists():
        return
    if not target.is_file():
        raise InputError(f"The output {name} exists and isn't a file.", "Choose another output.")
    if any(_is_same_file(target, os.fspath(source)) for source in inputs):
        raise InputError(f"The output {name} is one of the inputs.", "Choose another output.")


def _is_same_file(target: Path, source: str) -> bool:
    if is_uri(source) and not source.startswith("file:"):
        return False
    path = Path(locate(source)[1])
    return path.exists() and target.samefile(path)


def _target(name: str) -> Path:
    """A link is written through, as a shell's `>` would."""
    return Path(name).expanduser().resolve()


def _writer(name: str) -> Writer:
    file_format = format_of(name)
    if file_format is None or file_format.write is None:
        suffixes = ", ".join(suffix for suffix, known in FORMATS.items() if known.write)
        raise InputError(
            f"The output {name} has no format that can be written.",
            f"End it in one of {suffixes}; all but Parquet may add .gz or .zst.",
        )
    return file_format.write


@contextmanager
def _replacing(target: Path) -> Iterator[Path]:
    # Hidden, so that a corpus in the same folder skips it. Not tempfile's, which is private.
    draft = target.with_name(f".mgtscore-{secrets.token_hex(8)}.part")
    try:
        draft.touch(exist_ok=False)
        if target.exists():
            draft.chmod(target.stat().st_mode | stat.S_IWUSR)
        yield draft
        with draft.open("rb+") as written:
            os.fsync(written.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
