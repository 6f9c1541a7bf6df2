"""One Redis for all of a user's runs on this machine: started by the first, ended by the last."""

import fcntl
import logging
import os
import shutil
import subprocess
import sys
import sysconfig
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from urllib.parse import quote

import redis

from mgtscore.folders import socket_folder, state_folder
from mgtscore_workers.cache import keeper
from mgtscore_workers.cache.redis_cache import connect

log = logging.getLogger(__name__)

_SETTINGS = {
    "port": "0",
    "unixsocketperm": "600",
    "maxmemory": "1gb",
    "maxmemory-policy": "allkeys-lru",
    "save": "60 1",
    "stop-writes-on-bgsave-error": "no",
    # Otherwise a full disk would keep it from stopping.
    "shutdown-on-sigterm": "save force",
    "loglevel": "warning",
}
_POLL_SECONDS = 0.01


def find_server() -> str | None:
    """On PATH, or beside this interpreter, where `make` puts it."""
    path = os.pathsep.join([*os.get_exec_path(), sysconfig.get_path("scripts")])
    return shutil.which("redis-server", path=path) or shutil.which("valkey-server", path=path)


@contextmanager
def private_redis() -> Iterator[str | None]:
    """Its URL or, if there can be none, None."""
    if (server := find_server()) is None:
        log.warning(
            "Scoring without a cache. To get one, install redis-server or valkey-server "
            "(with apt, brew or conda-forge)."
        )
        yield None
        return
    instance = _Instance(server, state_folder("cache"))
    try:
        with instance.locked("users", fcntl.LOCK_SH):
            with instance.locked("start", fcntl.LOCK_EX):
                url = instance.running() or instance.start() or instance.start_empty()
            if url is None:
                log.warning("Scoring without a cache: Redis didn't start. See %s.", instance.log)
            yield url
    finally:
        instance.wait_if_last()


class _Instance:
    def __init__(self, server: str, folder: Path) -> None:
        self.log = folder / "redis.log"
        self._server = server
        self._folder = folder
        # The socket lies elsewhere, as the state folder's path may be too long for one.
        self._link = folder / "redis.sock"
        self._keeper: subprocess.Popen[bytes] | None = None

    @contextmanager
    def locked(self, name: str, how: int) -> Iterator[IO[bytes]]:
        with (self._folder / f"{name}.lock").open("ab") as file:
            fcntl.flock(file, how)
            yield file

    def running(self) -> str | None:
        # Without a keeper, the link is stale, and anybody may have made a socket at its target.
        return self._url_once_ready() if self._has_keeper() else None

    def start(self) -> str | None:
        socket = socket_folder() / "redis.sock"
        self._link.unlink(missing_ok=True)
        self._link.symlink_to(socket)
        settings = _SETTINGS | {"unixsocket": str(socket), "dir": str(self._folder)}
        command = [self._server]
        for name, value in settings.items():
            command += [f"--{name}", *([value] if name in ("unixsocket", "dir") else value.split())]
        script = [
            sys.executable,
            "-IS",
            keeper.__file__,
            self._folder / "users.lock",
            socket.parent,
        ]
        # The keeper inherits this lock, which is thus held for exactly as long as it lives.
        with self.locked("keeper", fcntl.LOCK_EX) as alive, self.log.open("wb") as output:
            self._keeper = subprocess.Popen(
                [*map(str, script), *command],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[alive.fileno()],
                start_new_session=True,
            )
        return self._url_once_ready()

    def start_empty(self) -> str | None:
        """The saved cache may be damaged, or from a version that this one can't read."""
        saved = self._folder / "dump.rdb"
        if not saved.exists():
            return None
        log.warning("Redis didn't start with its saved cache, and starts an empty one.")
        saved.replace(saved.with_suffix(".unreadable"))
        return self.start()

    def wait_if_last(self) -> None:
        """So that when the last run exits, Redis has saved and gone."""
        while self._has_keeper():
            if self._has_users():
                return
            time.sleep(_POLL_SECONDS)
        if self._keeper:
            self._keeper.wait()

    def _url_once_ready(self) -> str | None:
        url = f"unix://{quote(str(self._link.readlink()))}"
        with connect(url) as client:
            while self._has_keeper():
                try:
                    client.ping()
                    return url
                except redis.ConnectionError:  # Not yet listening, or still loading.
                    time.sleep(_POLL_SECONDS)
                except redis.TimeoutError:  # The cache itself copes with a server that hangs.
                    return url
        return None

    def _has_keeper(self) -> bool:
        return not self._can_lock("keeper", fcntl.LOCK_SH)

    def _has_users(self) -> bool:
        """Runs share their lock; a keeper that is stopping Redis holds it alone."""
        return not self._can_lock("users", fcntl.LOCK_EX) and self._can_lock("users", fcntl.LOCK_SH)

    def _can_lock(self, name: str, how: int) -> bool:
        try:
            with self.locked(name, how | fcntl.LOCK_NB):
                return True
        except BlockingIOError:
            return False
