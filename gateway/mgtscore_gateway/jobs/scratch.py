"""The job store of one command, which a later run of the same command finds again."""

import hashlib
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from mgtscore.corpus.locations import joined
from mgtscore.errors import MgtscoreError
from mgtscore.folders import state_folder
from mgtscore_workers.store import Store

_KEPT_SECONDS = 14 * 24 * 3600
_ONCE, _AGAIN = "once-", "again-"


@contextmanager
def scratch_store(parent: str | None = None, command: str = "") -> Iterator[Store]:
    """Removed at the end, unless it names a `command` that may yet be run again and succeed.

    What killed commands left is removed at the start: at once, or after two weeks if they could
    have been resumed.
    """
    parent = parent or str(state_folder("runs"))
    runs = Store(parent)
    runs.make_folder("")
    # The locks are on this machine, as a bucket has none.
    locks = state_folder("locks", _digest(runs.location))
    _sweep(runs, locks)
    name = _AGAIN + _digest(command)
    # A command that is running twice at once can't share its work.
    if not command or (lock := _locked(locks / name)) is None:
        name = _ONCE + secrets.token_hex(8)
        lock = _locked(locks / name)
    assert lock
    runs.make_folder(name)
    is_kept = name.startswith(_AGAIN)
    try:
        yield Store(joined(runs.location, name))
        is_kept = False
    finally:
        if is_kept and runs.names(name):
            (locks / name).touch()
        else:
            _remove(runs, locks / name)
        lock.release()


def _sweep(runs: Store, locks: Path) -> None:
    for path in locks.iterdir():
        with suppress(FileNotFoundError):
            is_old = time.time() - path.stat().st_mtime >= _KEPT_SECONDS
            if (is_old or path.name.startswith(_ONCE)) and (lock := _locked(path)):
                if is_old or runs.names(path.name):  # Else it may be just about to start.
                    _remove(runs, path)
                lock.release()


def _remove(runs: Store, lock: Path) -> None:
    with suppress(MgtscoreError):
        runs.delete_folder(lock.name)
        lock.unlink(missing_ok=True)


def _locked(path: Path) -> BaseFileLock | None:
    """None if somebody else holds it. The system frees it when its holder dies."""
    lock = FileLock(path, thread_local=False)
    with suppress(Timeout):
        lock.acquire(blocking=False)
    return lock if lock.is_locked else None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
