"""Files that take long to derive from a checkpoint, and so are made once."""

from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from mgtscore.errors import naming_full_disk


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
