import json

import pyarrow.parquet as pq

from commands import Shell, write_csv
from mgtscore_workers.attacks.attacker import ATTACKS
from text.samples import ESSAY

RAID_COLUMNS = (
    "id adv_source_id source_id model decoding repetition_penalty attack domain title prompt "
    "generation"
)


def test_all_attacks_can_be_scored_and_evaluated(tmp_path, masked_model, seq2seq_model, model):
    shell, attacked, scores = Shell(), tmp_path / "attacked.parquet", tmp_path / "scores.csv"
    labels = {"domain": "essays", "group": "g", "source": "s", "title": "t", "prompt": "p"}
    texts = [ESSAY, ESSAY.upper()]
    rows = [{"answer": text, "label": label, **labels} for label, text in enumerate(texts)]
    summary = shell.run(
        *("attack", write_csv(tmp_path / "in.csv", rows), "-o", attacked, "--text-column=answer"),
        *("--synonym-model", masked_model, "--paraphrase-model", seq2seq_model),
    ).stderr
    assert "Attacked 2 of 2 documents, and wrote 24 rows" in summary

    table = pq.read_table(attacked).to_pydict()
    assert list(table)[:11] == RAID_COLUMNS.split()
    assert table["attack"] == ["none", *ATTACKS] * 2
    assert table["generation"][::12] == texts
    assert table["model"] == ["human"] * 12 + ["machine"] * 12
    assert all(table[name] == [value] * 24 for name, value in labels.items())

    shell.run("score", attacked, "-o", scores, "--model", model, "--precision=fp32", "--no-cache")
    metrics = json.loads(shell.run("evaluate", scores, "--json").stdout)
    assert set(metrics["by_attack"]) == {"none", *ATTACKS}


def test_a_subset_goes_to_standard_output(tmp_path):
    corpus = write_csv(tmp_path / "in.csv", [{"text": ESSAY}])
    lines = Shell().run("attack", corpus, "--attacks", "number, homoglyph").stdout.splitlines()
    assert [json.loads(line)["attack"] for line in lines] == ["none", "homoglyph", "number"]


def test_an_unknown_attack_is_refused_before_anything_is_written(tmp_path):
    corpus, output = write_csv(tmp_path / "in.csv", [{"text": ESSAY}]), tmp_path / "out.csv"
    failed = Shell().run("attack", corpus, "-o", output, "--attacks=typo", code=2)
    assert "no attack 'typo'. Choose from homoglyph" in failed.stderr
    assert not output.exists()


def test_a_corpus_without_texts_is_refused_before_a_model_is_fetched(tmp_path):
    corpus = write_csv(tmp_path / "in.csv", [{"answer": ESSAY, "question": "Why?"}])
    failed = Shell().run("attack", corpus, code=2)
    assert "no text column" in failed.stderr
    assert "Loading" not in failed.stderr
