import gzip
import json
import os
import random
import re
import sys

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import mgtscore
from commands import FAULTS, Shell, eventually, health, new_home, press_ctrl_c, write_csv
from mgtscore.errors import InputError, ModelError
from mgtscore_workers.quarantine import CRASHED
from scoring import scores, texts

TEXTS = texts(300)
ROWS = [{"id": f"r{row}", "text": text} for row, text in enumerate(TEXTS)]


@pytest.fixture
def shell(tmp_path):
    shell = Shell(MGTSCORE_HOME=new_home(tmp_path / "home"))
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


def stored_results(tmp_path):
    return list((tmp_path / "home").glob("runs/*/*/*/results/*.parquet"))


@pytest.mark.parametrize("where", [[], ["--ray-address=local"]], ids=["in process", "on Ray"])
def test_ctrl_c_leaves_no_process_and_no_output(shell, options, tmp_path, where):
    corpus = write_csv(tmp_path / "in.csv", [{"text": text} for text in texts(30_000)])
    run = shell.start("score", corpus, "-o", tmp_path / "out.csv", *options, *where)
    eventually(lambda: stored_results(tmp_path))
    press_ctrl_c(run)
    assert run.communicate(timeout=60) == ("", "Interrupted.\n")
    assert run.returncode == 130
    assert not (tmp_path / "out.csv").exists()


@pytest.mark.parametrize("change", [None, "input"])
def test_a_killed_run_goes_on_unless_its_input_has_changed(shell, options, model, tmp_path, change):
    items = texts(6000)
    corpus = write_csv(tmp_path / "in.csv", [{"text": text} for text in items])
    command = "score", corpus, "-o", tmp_path / "out.parquet", "--no-cache", *options
    run = shell.start(*command)
    eventually(lambda: len(stored_results(tmp_path)) > 2)
    run.kill()
    run.communicate(timeout=60)
    if change:
        before = corpus.stat()
        items.reverse()
        write_csv(corpus, [{"text": text} for text in items])
        os.utime(corpus, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert ("Resuming job" in shell.run(*command).stderr) == (not change)
    found = pq.read_table(tmp_path / "out.parquet")["score"].to_pylist()
    assert found == pytest.approx(scores(model, items), abs=1e-6)
    assert list((tmp_path / "home" / "runs").iterdir()) == []


def test_a_folder_gets_a_file_for_each_input_and_a_rerun_only_the_new(shell, options, tmp_path):
    source, out = tmp_path / "in", tmp_path / "out"
    (source / "cc").mkdir(parents=True)
    rows = [row | {"score": 3, "metadata": {"n": [n]}} for n, row in enumerate(ROWS[:20])]
    (source / "cc/a.json.gz").write_bytes(gzip.compress("\n".join(map(json.dumps, rows)).encode()))
    pq.write_table(pa.Table.from_pylist(rows[:5]), source / "b.parquet")
    (source / "broken.parquet").write_bytes(b"PAR1")
    command = "score", source, "-o", out, "--keep-columns=score,metadata", *options
    assert "broken.parquet can't be read" in shell.run(*command, code=2).stderr
    lines = gzip.decompress((out / "cc/a.json.gz").read_bytes()).splitlines()
    found = [*map(json.loads, lines), *pq.read_table(out / "b.parquet").to_pylist()]
    assert [(r["id"], r["input_score"], r["metadata"]) for r in found] == [
        (r["id"], 3, r["metadata"]) for r in rows + rows[:5]
    ]
    pq.write_table(pa.Table.from_pylist(rows[:7]), source / "broken.parquet")
    again = shell.run(*command).stderr
    assert ("2 of 3 files have their results" in again, "Scored 7 of 7" in again) == (True, True)
    assert "another model" in shell.run(*command, "--max-windows=1", code=2).stderr


def test_buckets_in_and_out(s3, bucket, options, model, tmp_path):
    shell, path = Shell(MGTSCORE_HOME=new_home(tmp_path / "home")), bucket.removeprefix("s3://")
    pq.write_table(pa.Table.from_pylist(ROWS), f"{path}/in/2024/a.parquet", filesystem=s3)
    command = "score", f"{bucket}/in/*/*.parquet", "-o", f"{bucket}/out/", *options
    shell.run(*command, f"--job-store={bucket}/jobs")
    found = pq.read_table(f"{path}/out/2024/a.parquet", filesystem=s3)["score"].to_pylist()
    assert found == pytest.approx(scores(model, TEXTS), abs=1e-6)
    assert "1 of 1 files have their results" in shell.run(*command).stderr


def test_a_sample_previews_a_sorted_corpus_and_writes_nothing(shell, options, tmp_path):
    long = [{"text": text} for text in texts(1000, words=(40, 50))]
    corpus = write_csv(tmp_path / "in.csv", [{"text": "Too short."}] * 3000 + long)
    out = shell.run("score", corpus, "-o", tmp_path / "o.csv", "--sample=200", *options).stdout
    assert "200 documents of 4,000" in out
    assert 65 < float(re.search(r"undecided +([\d.]+)%", out)[1]) < 85
    assert not (tmp_path / "o.csv").exists()


def test_a_text_that_breaks_the_code_becomes_an_error_row(options, model, tmp_path):
    shell = Shell(MGTSCORE_HOME=new_home(tmp_path / "home"), PYTHONPATH=FAULTS)
    items = [TEXTS[0], "RAISE a private word", TEXTS[1]]
    done = shell.run(
        "score", write_csv(tmp_path / "in.csv", [{"text": t} for t in items]), *options
    )
    first, broken, last = map(json.loads, done.stdout.splitlines())
    assert [first["score"], last["score"]] == pytest.approx(scores(model, TEXTS[:2]))
    assert (broken["error"], "private word" in done.stderr) == (CRASHED, False)


def test_a_killed_program_takes_its_private_server_along(shell, model):
    script = f"""
import mgtscore, time
client = mgtscore.Client(model={str(model)!r}, precision="fp32", ray_address="local")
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
    client.close()
    os._exit(0)
os.wait()
if not (child := os.fork()):
    time.sleep(600)
print(client.info().model.precision)
client.close()
os.kill(child, 9)
"""
    assert shell.run("-c", script, program=sys.executable).stdout == "fp32\n"


def test_a_server_starts_its_private_ray_and_redis_again(shell, options, model, monkeypatch):
    monkeypatch.setenv("MGTSCORE_HOME", shell.environment["MGTSCORE_HOME"])
    with shell.serving(*options) as server, mgtscore.Client(server.address) as client:
        for name in ("gcs_server", "redis-server"):
            shell.named(name)[0].kill()
        eventually(lambda: health(server.address, "ScoringService") is False)
        assert health(server.address, "JobService")
        assert [client.score(["a text"])[0].score] == pytest.approx(scores(model, ["a text"]))
        assert client.submit(["a text"]).wait().tally.cache_hits == 1
    eventually(lambda: not shell.processes())
