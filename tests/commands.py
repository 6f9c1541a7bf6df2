"""Runs mgtscore as a user does, in other processes."""

import csv
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path

import grpc
import psutil
from grpc_health.v1 import health_pb2, health_pb2_grpc

from mgtscore.folders import state_folder

MGTSCORE = str(Path(sys.executable).with_name("mgtscore"))
FAULTS = str(Path(__file__).with_name("faults"))


class Shell:
    """Marks what it starts, and all their descendants, so that none can hide by being orphaned."""

    def __init__(self, **environment):
        self._mark = secrets.token_hex(8)
        self.environment = os.environ | {"TEST_MARK": self._mark} | environment

    def start(self, *arguments, program=MGTSCORE, cwd=None, stderr=subprocess.PIPE):
        return subprocess.Popen(
            [program, *map(str, arguments)],
            env=self.environment,
            cwd=cwd,
            stdout=subprocess.PIPE,
            stderr=stderr,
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
        with tempfile.NamedTemporaryFile() as log:
            process = self.start("serve", "--port=0", *arguments, stderr=log)
            process.log = Path(log.name).read_text
            try:
                process.address = process.stdout.readline().strip()
                assert process.address, process.log()
                yield process
            finally:
                press_ctrl_c(process)
                process.communicate(timeout=60)
                print(process.log())

    def processes(self):
        found = set()
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("TEST_MARK") == self._mark:
                    found |= {process, *process.children(recursive=True)}
        return list(found)

    def named(self, name):
        found = []
        for process in self.processes():
            with suppress(psutil.Error):
                if name in " ".join(process.cmdline()[:1]) and process.status() != "zombie":
                    found.append(process)
        return sorted(found, key=lambda process: process.pid)

    def listeners(self):
        """The address of each listening socket, an IPv4 one however it is written."""
        found = []
        for process in self.processes():
            with suppress(psutil.Error):
                connections = process.net_connections()
                found += [c.laddr.ip for c in connections if c.status == psutil.CONN_LISTEN]
        return [getattr(ip, "ipv4_mapped", None) or ip for ip in map(ip_address, found)]


def new_home(folder):
    """An empty MGTSCORE_HOME, but for the tokenizers, which would take seconds to build again."""
    folder.mkdir(exist_ok=True)
    (folder / "models").symlink_to(state_folder("models"))
    return str(folder)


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


def free_ports(count):
    with ExitStack() as stack:
        sockets = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [each.getsockname()[1] for each in sockets]


def health(address, service, channel=grpc.insecure_channel):
    with channel(address) as connection, suppress(grpc.RpcError):
        request = health_pb2.HealthCheckRequest(service=service and f"mgtscore.v1.{service}")
        return health_pb2_grpc.HealthStub(connection).Check(request, 10).status == 1
    return None


def authorised(address):
    """The metadata with which a user calls their own server on loopback."""
    token = Path(os.environ["MGTSCORE_HOME"], "tokens", address.rpartition(":")[2]).read_text()
    return [("authorization", f"Bearer {token}")]
