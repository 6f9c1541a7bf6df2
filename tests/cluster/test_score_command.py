import json
import random
import sys

import pyarrow.parquet as pq
import pytest

import mgtscore
from commands import Shell, eventually, press_ctrl_c, write_csv
from mgtscore.errors import InputError, ModelError
from scoring import scores, texts

TEXTS = texts(300)
ROWS = [{"id": f"r{row}", "text": text} for row, text in enumerate(TEXTS)]


@pytest.fixture
def shell(tmp_path):
    shell = Shell(MGTSCORE_HOME=str(tmp_path / "home"))
    yield shell
    assert shell.processes() == []


@pytest.fixture
def options(model):
    return [f"--model={model}", "--precision=fp32"]


@pytest.fixture
def corpus(tmp_path):
    return write_csv(tmp_path / "in.csv", ROWS)


def test_a_later_run_on_a_shuffled_copy_encodes_nothing(shell, options, model, corpus, tmp_path):
    first = shell.run("score", corpus, "-o", tmp_path / "out.parquet", *options)
    table = pq.read_table(tmp_path / "out.parquet")
    assert (first.stdout, "300 encoded" in first.stderr) == ("", True)
    assert table["id"].to_pylist() == [row["id"] for row in ROWS]
    assert table["score"].to_pylist() == pytest.approx(scores(model, TEXTS), abs=1e-6)
    assert list((tmp_path / "home" / "runs").iterdir()) == []

    copy = write_csv(tmp_path / "copy.csv", random.Random(0).sample(ROWS, len(ROWS)))
    second = shell.run("score", copy, *options)
    assert " 0 encoded (0 tokens), 300 cache hits" in second.stderr
    again = {row["id"]: row for row in map(json.loads, second.stdout.splitlines())}
    assert again == {row["id"]: row for row in table.to_pylist()}

    assert " 0 cache hits" in shell.run("score", copy, *options, "--max-windows=9").stderr
    assert " 0 cache hits" in shell.run("score", copy, *options, "--no-cache").stderr


def test_two_runs_at_once(shell, model, corpus):
    runs = [shell.start("score", corpus, f"--model={model}") for _ in range(2)]
    outputs = [run.communicate(timeout=300) for run in runs]
    assert [run.returncode for run in runs] == [0, 0], outputs
    first, second = ([json.loads(line)["score"] for line in out.splitlines()] for out, _ in outputs)
    assert first == pytest.approx(second, abs=1e-6)
    assert " 0 encoded" in shell.run("score", corpus, f"--model={model}").stderr


@pytest.mark.parametrize("where", [[], ["--ray-address=local"]], ids=["in process", "on Ray"])
def test_ctrl_c_leaves_nothing_behind(shell, options, tmp_path, where):
    corpus = write_csv(tmp_path / "in.csv", [{"text": text} for text in texts(100_000)])
    run = shell.start("score", corpus, "-o", tmp_path / "out.csv", *options, *where)
    eventually(lambda: list((tmp_path / "home").glob("runs/*/*/results/*.parquet")))
    started = shell.processes()
    press_ctrl_c(run)
    assert run.communicate(timeout=60) == ("", "Interrupted.\n")
    assert run.returncode == 130
    assert [p for p in started if p.is_running() and p.status() != "zombie"] == []
    assert list((tmp_path / "home" / "runs").iterdir()) == []
    assert not (tmp_path / "out.csv").exists()


def test_a_killed_program_takes_its_private_server_along(shell, model):
    script = f"""
import mgtscore, time
client = mgtscore.Client(model={str(model)!r}, precision="fp32")
print(client.score(["a text"])[0].score, flush=True)
time.sleep(300)
"""
    program = shell.start("-c", script, program=sys.executable)
    assert [float(program.stdout.readline())] == pytest.approx(scores(model, ["a text"]))
    program.kill()
    program.communicate(timeout=60)
    eventually(lambda: not shell.processes())


def test_a_private_server_that_cannot_start_raises_its_own_error(tmp_path):
    with pytest.raises(ModelError, match="no model folder"):
        mgtscore.Client(model=tmp_path / "absent")
    with pytest.raises(InputError):
        mgtscore.Client(precison="fp32")


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["absent.csv"], 2, "doesn't exist"),
        (["{corpus}", "--text-column=essay"], 2, "no column 'essay'"),
        (["{corpus}", "-o", "{corpus}"], 2, "one of the inputs"),
        (["{corpus}", "--model=./absent"], 2, "no model folder"),
        (["{corpus}", "--redis-url=unix://{corpus}.sock"], 1, "Redis doesn't answer"),
        (["{corpus}", "--server=unix:{corpus}.sock"], 1, "mgtscore serve"),
        (["{corpus}", "--ray-address=somewhere"], 2, "no Ray address"),
    ],
)
def test_failures_have_a_cause_and_an_exit_code(shell, corpus, arguments, code, message):
    failed = shell.run("score", *(each.format(corpus=corpus) for each in arguments), code=code)
    assert (failed.stdout, message in failed.stderr) == ("", True)


def test_a_file_that_breaks_halfway_gives_no_output(shell, options, tmp_path):
    corpus = write_csv(tmp_path / "in.csv", [{"id": 1, "text": "a text " * 100}] * 5000)
    corpus.write_text(corpus.read_text() + "1,too,many\n")
    shell.run("score", corpus, "-o", tmp_path / "out.csv", *options, code=2)
    assert not (tmp_path / "out.csv").exists()


def test_help_loads_nothing_heavy(shell):
    script = "import sys, mgtscore_cli.main; print(*sys.modules)"
    loaded = set(shell.run("-c", script, program=sys.executable).stdout.split())
    assert loaded.isdisjoint({"grpc", "numpy", "pyarrow", "ray", "rich", "torch"})


def test_a_forked_child_neither_stops_the_private_server_nor_keeps_it(shell, model):
    script = f"""
import mgtscore, os, sys, time
client = mgtscore.Client(model={str(model)!r}, precision="fp32", max_windows=None)
if not os.fork():
    client._endpoint.close()
    os._exit(0)
os.wait()
if not (child := os.fork()):
    time.sleep(600)
print(client.info().model.precision)
client.close()
os.kill(child, 9)
"""
    assert shell.run("-c", script, program=sys.executable).stdout == "fp32\n"


def test_a_server_whose_private_ray_dies_exits(shell, options):
    with shell.serving(*options) as server:
        next(process for process in shell.processes() if process.name() == "raylet").kill()
        assert server.wait(timeout=90) != 0
    eventually(lambda: not shell.processes(), seconds=120)
