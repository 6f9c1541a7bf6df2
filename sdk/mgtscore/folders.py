"""Where mgtscore keeps things on this machine."""

import os
import tempfile
from pathlib import Path

import platformdirs

from mgtscore.errors import InputError

# A socket's path ends at 107 bytes, and Ray adds about 70 to the folder that it is given.
_LONGEST_TEMPORARY_ROOT = 16


def state_home() -> Path:
    home = os.environ.get("MGTSCORE_HOME") or platformdirs.user_data_dir("mgtscore")
    return Path(home).expanduser().absolute()


def token_path(port: str) -> Path:
    """Where a gateway on loopback keeps its token while it runs."""
    return state_home() / "tokens" / port


def state_folder(*parts: str) -> Path:
    """A folder below MGTSCORE_HOME that only this user can enter, made if need be."""
    folder = state_home()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        for part in parts:
            folder /= part
            folder.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise InputError(
            f"Can't make {folder}: {error.strerror}.", "Set MGTSCORE_HOME to a writable folder."
        ) from None
    return folder


def socket_folder() -> Path:
    """A new private folder with a path short enough for Unix sockets. The caller removes it."""
    root = tempfile.gettempdir()
    short_root = root if len(os.fsencode(root)) <= _LONGEST_TEMPORARY_ROOT else "/tmp"
    return Path(tempfile.mkdtemp(prefix="mgt-", dir=short_root))
