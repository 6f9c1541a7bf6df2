"""Runs the private Redis for as long as any run uses it, and again if it is killed.

Every run holds a shared lock on the `users` file. The system frees it however the run ends, so
this process gets the exclusive lock exactly when the last run is gone, even after `kill -9`.

    python keeper.py USERS_LOCK SOCKET_FOLDER COMMAND...
"""

import fcntl
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

_SAVING_SECONDS = 60
_SOUND_SECONDS = 1


def keep(users_lock: str, socket_folder: str, command: list[str]) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    server, started = subprocess.Popen(command), time.monotonic()

    def on_child_exit(*_: object) -> None:
        nonlocal server, started
        if server.poll() is None:
            return
        # One that fails by itself, or as soon as it starts, would only fail again.
        if server.returncode >= 0 or time.monotonic() - started < _SOUND_SECONDS:
            sys.exit()
        server, started = subprocess.Popen(command), time.monotonic()

    signal.signal(signal.SIGCHLD, on_child_exit)
    with Path(users_lock).open("rb") as users:
        try:
            if server.poll() is None:
                fcntl.flock(users, fcntl.LOCK_EX)
        finally:
            signal.signal(signal.SIGCHLD, signal.SIG_DFL)
            server.terminate()
            server.send_signal(signal.SIGCONT)
            try:
                server.wait(_SAVING_SECONDS)
            except subprocess.TimeoutExpired:
                server.kill()
            shutil.rmtree(socket_folder, ignore_errors=True)


if __name__ == "__main__":
    keep(sys.argv[1], sys.argv[2], sys.argv[3:])
