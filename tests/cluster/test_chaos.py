"""Kills parts of a three-node cluster at random while it scores. `--kills 20` is the long run."""

import random
import subprocess
import time
from contextlib import ExitStack, suppress

import psutil
import pyarrow.parquet as pq
import pytest
import redis

import mgtscore
from commands import eventually, free_ports, write_csv
from mgtscore.errors import MgtscoreError
from mgtscore_workers.cache.private_redis import find_server
from ray_cluster import ray_cluster
from scoring import score, texts

RECOVERY_SECONDS = 180
FAULTS = (
    *("kill_encoder", "kill_preparer", "kill_node", "kill_head", "kill_gateway", "kill_client"),
    *("kill_redis", "hang_redis", "fill_redis", "hang_worker"),
)


class Victim:
    """A cluster and its user. Whatever is killed is started again, as Kubernetes would."""

    def __init__(self, cluster, folder, model, chance):
        self._cluster, self._shell, self._chance = cluster, cluster.shell, chance
        self._log = (folder / "log").open("a")
        self._socket = folder / "redis.sock"
        self.address = f"127.0.0.1:{free_ports(1)[0]}"
        self._commands = {
            "gateway": (
                *("serve", f"--port={self.address.split(':')[1]}", cluster.option),
                *(f"--redis-url=unix://{self._socket}", f"--job-store={folder}/jobs"),
                *(f"--model={model}", "--precision=fp32", "--stall-seconds=10"),
            ),
            "client": ("score", folder / "in.csv", "-o", folder / "out.parquet"),
        }
        self.processes = {}
        cluster.start("head", "node", "node")
        self._start_redis()
        self._start("gateway")
        assert self.processes["gateway"].stdout.readline()

    def start_scoring(self):
        self._redis().flushall()
        self._start("client", f"--server={self.address}")

    def progress(self):
        with suppress(MgtscoreError), mgtscore.Client(self.address) as client:
            return sum(status.tally.documents for status in client.jobs())
        return 0

    def kill_encoder(self):
        self._any("EncoderActor").kill()

    def kill_preparer(self):
        self._any("PreparerActor").kill()

    def hang_worker(self):
        self._any("Actor").suspend()

    def kill_node(self):
        self._chance.choice(self._shell.named("raylet/raylet")[1:]).kill()
        self._cluster.start("node")

    def kill_head(self):
        self._any("gcs_server").kill()
        self._cluster.start("head", "node", "node")

    def kill_gateway(self):
        self._kill("gateway")
        self._start("gateway")

    def kill_client(self):
        self._kill("client")
        eventually(self.progress)
        self._start("client", f"--server={self.address}")

    def kill_redis(self):
        self._kill("redis")
        self._start_redis()

    def hang_redis(self):
        server = psutil.Process(self.processes["redis"].pid)
        server.suspend()
        time.sleep(5)
        server.resume()

    def fill_redis(self):
        self._redis().config_set("maxmemory", 1)

    def _any(self, name):
        return self._chance.choice(eventually(lambda: self._shell.named(name)))

    def _kill(self, name):
        self.processes[name].kill()
        self.processes[name].wait()

    def _start(self, name, *more):
        self.processes[name] = self._shell.start(*self._commands[name], *more, stderr=self._log)

    def _redis(self):
        return redis.Redis(unix_socket_path=str(self._socket))

    def _start_redis(self):
        def answers():
            with suppress(redis.RedisError):
                return self._redis().ping()

        settings = "--port", 0, "--unixsocket", self._socket, "--save", "", "--loglevel", "nothing"
        self.processes["redis"] = self._shell.start(
            *settings, program=find_server(), stderr=subprocess.DEVNULL
        )
        eventually(answers)


def test_random_kills_change_no_result(request, model, tmp_path_factory):
    chance = random.Random(request.config.getoption("--chaos-seed"))
    kills, folder = request.config.getoption("--kills"), tmp_path_factory.mktemp("chaos")
    # Every kind comes once before any comes twice.
    faults = [f for _ in range(kills) for f in chance.sample(FAULTS, len(FAULTS))][:kills]
    items = texts(min(5000 * kills, 40_000), "chaos")
    rows = [{"id": f"{n % 9999:04}", "text": text} for n, text in enumerate(items)]
    write_csv(folder / "in.csv", rows)
    undisturbed = score(model, rows)

    with ExitStack() as stack:
        stack.callback(lambda: print((folder / "log").read_text()))
        victim = Victim(stack.enter_context(ray_cluster(folder / "nodes")), folder, model, chance)
        stack.callback(lambda: victim.processes["redis"].kill())
        while faults:
            victim.start_scoring()
            while faults and goes_on(victim):
                time.sleep(chance.uniform(0, 0.5))
                print(f"{time.strftime('%X')} {faults[0]} after {victim.progress():,} rows")
                getattr(victim, faults.pop(0))()
            assert victim.processes["client"].wait(RECOVERY_SECONDS) == 0
            found = pq.read_table(folder / "out.parquet").to_pylist()
            assert found == [pytest.approx(row, abs=1e-6) for row in undisturbed]
            (folder / "out.parquet").unlink()
        assert all(ip.is_loopback for ip in victim._shell.listeners())


def goes_on(victim):
    """Waits until the job has got further, so that each fault meets it at work."""
    before, client = victim.progress(), victim.processes["client"]
    eventually(lambda: client.poll() is not None or victim.progress() > before, RECOVERY_SECONDS)
    return client.poll() is None
