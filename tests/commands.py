"""Runs mgtscore as a user does, in other processes."""

import csv
import os
import secrets
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path

import psutil

MGTSCORE = str(Path(sys.executable).with_name("mgtscore"))


class Shell:
    """Marks what it starts, and all their descendants, so that none can hide by being orphaned."""

    def __init__(self, **environment):
        self._mark = secrets.token_hex(8)
        self.environment = os.environ | {"TEST_MARK": self._mark} | environment

    def start(self, *arguments, program=MGTSCORE, cwd=None):
        return subprocess.Popen(
            [program, *map(str, arguments)],
            env=self.environment,
            cwd=cwd,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
            start_new_session=True,
        )

    def run(self, *arguments, code=0, program=MGTSCORE, cwd=None):
        process = self.start(*arguments, program=program, cwd=cwd)
        stdout, stderr = process.communicate(timeout=300)
        assert process.returncode == code, stderr
        assert "Traceback" not in stderr
        return subprocess.CompletedProcess(arguments, code, stdout, stderr)

    @contextmanager
    def serving(self, *arguments):
        process = self.start("serve", "--port=0", *arguments)
        try:
            process.address = process.stdout.readline().strip()
            assert process.address, process.stderr.read()
            yield process
        finally:
            press_ctrl_c(process)
            process.communicate(timeout=60)

    def processes(self):
        found = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TEST_MARK") == self._mark:
                    found |= {process, *process.children(recursive=True)}
        return list(found)

    def listeners(self):
        """The address of each listening socket, an IPv4 one however it is written."""
        found = []
        for process in self.processes():
            with suppress(psutil.Error):
                connections = process.net_connections()
                found += [c.laddr.ip for c in connections if c.status == psutil.CONN_LISTEN]
        return [getattr(ip, "ipv4_mapped", None) or ip for ip in map(ip_address, found)]


def press_ctrl_c(process):
    with suppress(ProcessLookupError):
        os.killpg(process.pid, signal.SIGINT)


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "The condition never came true."
        time.sleep(0.05)
    return value


def write_csv(path, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, rows[0])
        writer.writeheader()
        writer.writerows(rows)
    return path
