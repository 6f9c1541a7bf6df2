"""Runs the private Redis for as long as any run uses it.

Every run holds a shared lock on the `users` file. The system frees it however the run ends, so
this process gets the exclusive lock exactly when the last run is gone, even after `kill -9`.

    python keeper.py USERS_LOCK SOCKET_FOLDER COMMAND...
"""

import fcntl
import shutil
import signal
import subprocess
import sys
from pathlib import Path

_SAVING_SECONDS = 60


def keep(users_lock: str, socket_folder: str, command: list[str]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    server = subprocess.Popen(command)
    signal.signal(signal.SIGCHLD, lambda *_: server.poll() is None or sys.exit())
    with Path(users_lock).open("rb") as users:
        try:
            if server.poll() is None:
                fcntl.flock(users, fcntl.LOCK_EX)
        finally:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            server.terminate()
            try:
                server.wait(_SAVING_SECONDS)
            except subprocess.TimeoutExpired:
                server.kill()
            shutil.rmtree(socket_folder, ignore_errors=True)


if __name__ == "__main__":
    keep(sys.argv[1], sys.argv[2], sys.argv[3:])
