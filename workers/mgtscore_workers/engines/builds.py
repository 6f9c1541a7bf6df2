"""Files that take long to derive from a checkpoint, and so are made once."""

import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from mgtscore.errors import naming_full_disk
from mgtscore_workers.engines.model_files import digest_of


def built(path: Path, build: Callable[[Path], object]) -> Path:
    """`path`, which `build` makes if it is missing. Other processes wait rather than repeat it.

    `build` writes to the path that it is given, and may write companions with other suffixes.
    """
    if path.exists():
        return path
    with naming_full_disk(path), FileLock(path.with_name(f"{path.name}.lock")):
        if not path.exists():
            draft = path.with_stem(f"{path.stem}-draft")
            build(draft)
            # The main file goes last, as its presence says that the build is whole.
            for file in sorted(path.parent.glob(f"{draft.stem}.*"), key=draft.__eq__):
                file.replace(file.with_stem(path.stem))
    return path


def intact(path: Path, build: Callable[[Path], object]) -> Path:
    """As `built`, but made again if it has been damaged: zeroed weights still give scores."""
    seal = path.with_name(f"{path.name}.sha256")
    if not _is_sealed(path, seal):
        with naming_full_disk(path), FileLock(f"{seal}.lock"):
            if not _is_sealed(path, seal):
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
                seal.unlink(missing_ok=True)
                seal.write_bytes(_digest(built(path, build)))
    return path


def _is_sealed(path: Path, seal: Path) -> bool:
    try:
        return seal.read_bytes() == _digest(path)
    except FileNotFoundError:
        return False


def _digest(path: Path) -> bytes:
    return digest_of(sorted(path.iterdir()) if path.is_dir() else [path]).encode()
