"""Results as a file that appears whole or not at all."""

import os
import secrets
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from itertools import chain
from pathlib import Path

import pyarrow as pa
from pyarrow import fs

from mgtscore.corpus.formats import FORMATS, Writer, compression_of, format_of, json_lines
from mgtscore.corpus.locations import Source, is_local, locate, shown
from mgtscore.corpus.schemas import conform
from mgtscore.errors import InputError, naming_full_disk

STDOUT = "-"

_DRAFT_SUFFIX = ".mgtscore-part"
_TOKEN_BYTES = 8


def write_table(
    path: Source, schema: pa.Schema, batches: Iterable[pa.RecordBatch], writer: Writer | None = None
) -> int:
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
    check_writable(name, [])
    writer = writer or _writer(name)
    with (
        naming_full_disk(shown(name)),
        replacing(name) as draft,
        pa.output_stream(draft, compression_of(shown(name)), buffer_size=2**20) as sink,
    ):
        writer(sink, schema, conformed())
    return rows


def write_batches(
    path: Source, batches: Iterator[pa.RecordBatch], writer: Writer | None = None
) -> int:
    """`write_table` for one or more batches of a single schema."""
    first = next(batches)
    return write_table(path, first.schema, chain([first], batches), writer)


def check_output(path: Source, inputs: Sequence[Source]) -> None:
    """Refuse now an output that couldn't be written, or would destroy an input, hours later."""
    name = os.fspath(path)
    if name != STDOUT:
        check_writable(name, inputs)
        _writer(name)


def check_writable(name: str, inputs: Sequence[Source]) -> None:
    """`check_output` for a file of any format."""
    filesystem, path = locate(name)
    if is_local(filesystem):
        path = str(Path(path).resolve())  # As `replacing` will: absent/../a.csv is a.csv.
        folder = Path(path).parent
        if not folder.is_dir():
            raise InputError(f"The folder of {name} doesn't exist.", "Create it first.")
        if not os.access(folder, os.W_OK | os.X_OK):
            raise InputError(f"The folder of {name} isn't writable.", "Choose another output.")
    elif filesystem.get_file_info(path.partition("/")[0]).type == fs.FileType.NotFound:
        raise InputError(f"The bucket of {shown(name)} doesn't exist.", "Create it first.")
    if (found := filesystem.get_file_info(path).type) == fs.FileType.NotFound:
        return
    if found != fs.FileType.File:
        raise InputError(
            f"The output {shown(name)} exists and isn't a file.", "Choose another output."
        )
    if identity(name) in map(identity, inputs):
        raise InputError(
            f"The output {shown(name)} is one of the inputs.", "Choose another output."
        )


def identity(source: Source) -> object:
    """Equal for all names of one file or folder."""
    filesystem, path = locate(source)
    if is_local(filesystem):
        with suppress(OSError):
            found = Path(path).resolve().stat()
            return found.st_dev, found.st_ino
    return filesystem.type_name, path


def _writer(name: str) -> Writer:
    name = shown(name)
    file_format = format_of(name)
    if file_format is None or file_format.write is None:
        suffixes = ", ".join(suffix for suffix, known in FORMATS.items() if known.write)
        raise InputError(
            f"The output {name} has no format that can be written.",
            f"End it in one of {suffixes}; all but Parquet may add .gz or .zst.",
        )
    return file_format.write


@contextmanager
def replacing(name: str) -> Iterator[Path]:
    """A draft on this machine, which takes the place of `name` once the block has succeeded."""
    filesystem, path = locate(name)
    if not is_local(filesystem):
        with tempfile.TemporaryDirectory() as folder:
            yield (draft := Path(folder, "draft"))
            # Written in place, an object would be kept however its writing ended.
            fs.copy_files(str(draft), path, destination_filesystem=filesystem, use_threads=False)
        return
    target = Path(path).resolve()  # A link is written through, as a shell's `>` would.
    # Hidden, so that a corpus in the same folder skips it. Not tempfile's, which is private.
    token = secrets.token_hex(_TOKEN_BYTES)
    draft = target.with_name(f".{target.name[:50]}.{token}{_DRAFT_SUFFIX}")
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


def remove_drafts(names: Iterable[str]) -> None:
    """Those that a killed process left of these files."""
    places = (locate(name) for name in names if name != STDOUT)
    targets = [Path(path).resolve() for filesystem, path in places if is_local(filesystem)]
    own = {target.with_name(f".{target.name[:50]}") for target in targets}
    ending = "[0-9a-f]" * 2 * _TOKEN_BYTES + _DRAFT_SUFFIX
    for folder in {target.parent for target in targets}:
        for draft in folder.glob(f".*.{ending}"):
            if draft.with_suffix("").with_suffix("") in own:
                draft.unlink(missing_ok=True)
