import json
import sys

import pytest

from commands import Shell, eventually, press_ctrl_c, write_csv
from scoring import texts

BASE_INSTALL = """
import sys
sys.modules.update(dict.fromkeys(["onnxruntime", "psutil", "ray", "redis", "tokenizers", "torch"]))
from mgtscore_cli.main import main
main()
"""


def test_a_scored_corpus_is_measured_cold_from_the_base_install(client, tmp_path):
    rows = [{"text": text, "label": row % 2} for row, text in enumerate(texts(40))]
    corpus = write_csv(tmp_path / "$a_$.csv", rows)
    client.score(corpus)
    arguments = "bench", corpus, "--server", client.address, "--seconds=2", "-o", tmp_path / "out"
    table = Shell().run("-c", BASE_INSTALL, *arguments, program=sys.executable).stdout

    report = json.loads((tmp_path / "out/bench.json").read_text())
    cold, warm = report["cold"], report["warm"]
    assert report["format"] == 1
    assert (cold["encoded"], cold["cache_hits"]) == (cold["documents"], 0)
    assert (warm["encoded"], warm["cache_hits"]) == (0, warm["documents"])
    assert warm["documents"] >= cold["documents"]
    assert cold["encoded_tokens_per_second"] == cold["tokens_per_second"]
    assert warm["tokens_per_second"] > warm["encoded_tokens_per_second"] == 0
    assert cold["stage_seconds"]["encode"] > warm["stage_seconds"]["encode"] == 0
    assert f"Bottleneck, cold: {cold['bottleneck']}" in table
    assert report["quality"]["human"] + report["quality"]["machine"] > 0
    assert report["quality"]["tpr_at_1_percent_fpr"] is None
    latency = report["latency"]
    offered = [each["offered_per_second"] for each in latency["steps"]]
    loads = [rate / latency["capacity_per_second"] for rate in offered]
    assert loads == pytest.approx([0.3, 0.6, 0.9, 1.2])
    assert report["scaling"] is None
    assert "run this again at each size" in " ".join(table.split())
    assert (tmp_path / "out/bench.txt").read_text() == table
    assert (tmp_path / "out/bench.png").read_bytes().startswith(b"\x89PNG")
    assert list(client.jobs()) == []


def test_ctrl_c_leaves_no_job(client):
    process = Shell().start("bench", "--server", client.address, "--seconds=3600")
    eventually(lambda: any(job.rows_read > 100 and job.state == "running" for job in client.jobs()))
    press_ctrl_c(process)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 130
    assert list(client.jobs()) == []


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--server={}", "--no-cache"], "--no-cache is the server's choice"),
        (["corpus.csv", "--words=5"], "--words is for generated texts"),
    ],
)
def test_options_that_would_be_ignored_are_refused(server, arguments, cause):
    arguments = [each.format(server.address) for each in arguments]
    assert cause in Shell().run("bench", *arguments, code=2).stderr
