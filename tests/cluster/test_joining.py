import json
import secrets
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import mgtscore
from commands import Shell, press_ctrl_c, write_csv
from mgtscore.errors import JobError
from mgtscore.folders import socket_folder
from mgtscore_workers.cache.private_redis import private_redis
from mgtscore_workers.cache.redis_cache import connect
from scoring import scores, texts

TEXTS = texts(1000, seed="joining")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A shell beside a three-node Ray, and that Ray's address."""
    folder = socket_folder()
    (folder / "ray_bootstrap_config.yaml").write_text("{}")
    shell = Shell(
        HOME=str(folder),
        RAY_TMPDIR=str(folder),
        RAY_AUTH_MODE="token",
        RAY_AUTH_TOKEN=secrets.token_hex(32),
        RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",
        RAY_USAGE_STATS_ENABLED="0",
        RAY_USAGE_STATS_REPORT_URL="disabled://",
    )
    command = [
        sys.executable,
        Path(__file__).with_name("ray_nodes.py"),
        tmp_path_factory.mktemp("node"),
    ]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, env=shell.environment, text=True, **pipes) as nodes:
        yield shell, f"--ray-address={nodes.stdout.readline().strip()}"
    shutil.rmtree(folder)


@pytest.fixture
def corpus(tmp_path):
    return write_csv(tmp_path / "in.csv", [{"text": text} for text in TEXTS * 2])


def test_score_joins_a_ray_and_a_redis_and_leaves_them_running(cluster, model, corpus):
    shell, ray = cluster
    with private_redis() as url:
        before = connect(url).dbsize()
        done = shell.run(
            "score", corpus, ray, f"--redis-url={url}", f"--model={model}", "--precision=fp32"
        )
        assert connect(url).dbsize() == before + len(TEXTS)
    found = [json.loads(line)["score"] for line in done.stdout.splitlines()]
    assert found == pytest.approx(scores(model, TEXTS) * 2, abs=1e-6)
    assert "1,000 encoded" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="needs /proc")
def test_a_worker_that_cannot_see_the_job_store_fails_the_job(cluster, model, corpus, tmp_path):
    shell, ray = cluster
    # Each process has its own folder at this path, as nodes without a shared disk do.
    store = "--job-store=/proc/self/cwd/jobs"
    options = "--no-cache", f"--model={model}", "--precision=fp32"
    failed = shell.run("score", corpus, ray, store, *options, code=1, cwd=tmp_path)
    assert "can't see the job store" in failed.stderr


def test_a_worker_that_cannot_see_the_model_fails_the_job_until_it_can(cluster, model, tmp_path):
    shell, ray = cluster
    server = shell.start(
        "serve", "--port=0", ray, "--no-cache", f"--model={tmp_path}/model", "--precision=fp32"
    )
    try:
        address = server.stderr.readline().split()[-1].rstrip(".")
        with mgtscore.Client(address) as client:
            with pytest.raises(JobError, match=r"worker on .* no model folder"):
                client.submit(TEXTS[:1]).wait()
            shutil.copytree(model, tmp_path / "model")
            assert client.submit(TEXTS[:1]).wait().tally.encoded == 1
    finally:
        press_ctrl_c(server)
        server.communicate(timeout=60)
