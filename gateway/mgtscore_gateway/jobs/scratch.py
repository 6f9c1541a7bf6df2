"""A job store that lasts as long as one command."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mgtscore.folders import state_folder
from mgtscore_workers.store import Store


@contextmanager
def scratch_store(parent: Path | None = None) -> Iterator[Store]:
    """Removed at the end, texts and all. What a killed command left is removed at the start."""
    parent = parent or state_folder("runs")
    runs = Store(str(parent))
    runs.make_folder("")
    for marker in parent.glob("scratch-*/claimed"):
        if abandoned := runs.try_lock(f"{marker.parent.name}/lock"):
            shutil.rmtree(marker.parent, ignore_errors=True)
            abandoned.release()
    folder = Path(tempfile.mkdtemp(prefix="scratch-", dir=parent))
    # As open as its parent: a cluster's workers may run as another user.
    shutil.copymode(parent, folder)
    claim = runs.try_lock(f"{folder.name}/lock")
    assert claim, "Nobody else tries the lock before the marker exists."
    try:
        (folder / "claimed").touch()
        yield Store(str(folder))
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        claim.release()
