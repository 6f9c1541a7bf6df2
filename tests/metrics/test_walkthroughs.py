"""The commands of docs/benchmarks.md, as they stand there, with a tiny model."""

import json
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

from commands import MGTSCORE, Shell, write_csv
from mgtscore.metrics import PAN_KEYS, official

MANUAL = Path(__file__).parents[2] / "docs/benchmarks.md"
TEXTS = [f"the text {'of a man ' * n}is here" for n in range(12)]

# In namespaces of its own, with no network, every mount turns read-only but for the output.
CONFINED = """
mount --bind "$0" "$0"
for target in $(findmnt --list --noheadings --output TARGET | sort -u); do
    case $target in "$0" | /proc* | /sys* | /dev | /dev/pts) continue ;; esac
    mount -o remount,bind,ro "$target" 2> /dev/null
done
for folder in "$HOME" "$MGTSCORE_HOME" /tmp; do mkdir "$folder/probe" 2> /dev/null && exit 99; done
exec "$@"
"""


def commands(heading):
    """Those of the first block under it."""
    block = re.search(rf"^## {heading}\n.*?```sh\n(.*?)```", MANUAL.read_text(), re.M | re.S)[1]
    lines = block.replace("\\\n", "").splitlines()
    return [shlex.split(line, comments=True)[1:] for line in lines]


def write_lines(path, rows):
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))


def read_lines(path):
    return list(map(json.loads, path.read_text().splitlines()))


@pytest.fixture
def tiny(model):
    return ["--model", model, "--precision=fp32"]


@pytest.fixture
def follow(run, tiny, tmp_path):
    def each(command):
        if command[0] in ("score", "pan"):
            return Shell().run(*command, *tiny, "--no-cache", cwd=tmp_path)
        return run(*command)

    return lambda heading: list(map(each, commands(heading)))


def test_from_raids_test_file_to_a_submission(follow, tmp_path):
    rows = [{"id": f"u-{n}", "generation": f"{text}\n\n{text}"} for n, text in enumerate(TEXTS)]
    write_csv(tmp_path / "test.csv", rows)
    follow("RAID")
    metadata = json.loads((tmp_path / "my-detector/metadata.json").read_text())
    assert list(metadata) == ["date_released", "detector_name", "contact_info"]
    predictions = json.loads((tmp_path / "my-detector/predictions.json").read_text())
    assert [each["id"] for each in predictions] == [row["id"] for row in rows]
    assert all(list(each) == ["id", "score"] and 0 < each["score"] < 1 for each in predictions)
    truth = [row | {"model": ["human", "mpt"][n % 2], "domain": "a"} for n, row in enumerate(rows)]
    assert official(predictions, truth)["scores"][-1]["domain"] == "all"


def test_from_pans_pairs_to_the_six_figures(follow, tmp_path):
    pairs = [{"id": f"p{n}", "text1": TEXTS[n], "text2": TEXTS[-1 - n]} for n in range(6)]
    pairs[-1]["text2"] = None
    write_lines(tmp_path / "pairs.jsonl", pairs)
    truth = [{"id": f"p{n}", "is_human": [n % 2 == 0, n % 2 == 1]} for n in range(6)]
    write_lines(tmp_path / "pairs-truth.jsonl", truth)
    figures = json.loads(follow("PAN")[-1].stdout)
    assert list(figures) == list(PAN_KEYS)
    assert all(0 <= figure <= 1 for figure in figures.values())
    answers = read_lines(tmp_path / "out/predictions.jsonl")
    assert [answer["is_human"] == 0.5 for answer in answers] == [False] * 5 + [True]


def test_pan_needs_no_network_and_writes_only_to_its_folder(tiny, tmp_path):
    unshare = ["unshare", "--map-root-user", "--mount", "--net"]
    if not shutil.which("unshare") or subprocess.run([*unshare, "true"]).returncode:
        pytest.skip("This system gives no namespaces in which to take away the network and disk.")
    cases = [{"id": f"c{n}", "text": text} for n, text in enumerate(TEXTS)]
    write_lines(tmp_path / "dataset.jsonl", cases)
    for folder in "home", "out":
        (tmp_path / folder).mkdir()
    shell = Shell(HOME=str(tmp_path / "home"))
    del shell.environment["HF_HUB_OFFLINE"]
    command = MGTSCORE, "pan", "dataset.jsonl", "out", *tiny
    script = "bash", "-c", CONFINED, tmp_path / "out"
    shell.run(*unshare[1:], *script, *command, program="unshare", cwd=tmp_path)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["predictions.jsonl"]
    answers = read_lines(tmp_path / "out/predictions.jsonl")
    assert [answer["id"] for answer in answers] == [case["id"] for case in cases]
    assert all(0 < answer["label"] < 1 and answer["label"] != 0.5 for answer in answers)
    assert not shell.processes()


def test_pan_refuses_bad_ids_before_it_loads_a_model(run, tmp_path):
    write_lines(tmp_path / "in.jsonl", [{"id": "a", "text": "x"}] * 2)
    assert "Duplicate ids" in run("pan", "in.jsonl", "out", "--model=./absent", code=2).stderr
