"""Triton dies in the middle of a job, and comes back."""

import json

import pytest

import mgtscore
from commands import Shell, eventually, write_csv
from scoring import scores, texts
from triton_server import TritonServer, write

TEXTS = texts(2500, words=(40, 60))


@pytest.fixture(scope="module")
def expected(model):
    return scores(model, TEXTS)


@pytest.fixture
def server(model, expected, tmp_path):
    write(tmp_path / "repository", model)
    with TritonServer(tmp_path / "repository", "--load-model=mgtscore") as server:
        yield server


@pytest.fixture
def corpus(tmp_path):
    return write_csv(tmp_path / "corpus.csv", [{"text": text} for text in TEXTS])


def kill_at_work(server):
    before = server.counts()[0]
    eventually(lambda: server.counts()[0] > before + 50)
    server.kill()


def test_one_process_waits_for_it(server, model, corpus, expected):
    options = f"--model={model}", f"--triton={server.address}", "--no-cache"
    process = Shell().start("score", corpus, *options)
    try:
        kill_at_work(server)
        assert "can't score" in process.stderr.readline()
        server.start()
        output, log = process.communicate(timeout=120)
    finally:
        process.kill()
    assert process.returncode == 0, log
    found = [json.loads(line)["score"] for line in output.splitlines()]
    assert found == pytest.approx(expected, abs=1e-4)
    assert "triton-onnx-cpu, fp32" in log

    server.kill()
    assert f"Triton at {server.address}" in Shell().run("score", corpus, *options, code=1).stderr


def test_a_cluster_waits_for_it_and_says_so(server, model, corpus, expected, capfd):
    with mgtscore.Client(model=model, triton=server.address, no_cache=True) as client:
        assert client.score(TEXTS[:1])[0].score == pytest.approx(expected[0], abs=1e-4)
        job = client.submit(corpus)
        kill_at_work(server)
        eventually(lambda: server.address in job.status().waiting)
        server.start()
        job.wait(timeout=120)
        assert job.results()["score"].to_pylist() == pytest.approx(expected, abs=1e-4)
    assert "is lost" not in capfd.readouterr().err
