from itertools import count

import pyarrow as pa
import pytest

from mgtscore.corpus import documents
from mgtscore_workers.attacks.attacker import Attacker
from mgtscore_workers.attacks.options import AttackOptions
from mgtscore_workers.attacks.raid_rows import Tally, raid_batches

TEXT = "one two three four five six seven eight nine ten eleven twelve"


def batches(source, tally=None, attacks=("whitespace", "upper_lower"), seed=0):
    attacker = Attacker(AttackOptions(attacks, seed))
    return raid_batches(documents(source), attacker, tally or Tally(), lambda: None)


def rows(source, **options):
    return pa.Table.from_batches(batches(source, **options)).to_pylist()


@pytest.mark.parametrize(
    ("labels", "model"),
    [
        ({"label": 0}, "human"),
        ({"label": "Human", "model": "crowd"}, "human"),
        ({"model": "human"}, "human"),
        ({"label": True}, "machine"),
        ({"label": 1, "model": "human"}, "machine"),
        ({"label": "generated", "model": "gpt2"}, "gpt2"),
        ({"label": "B"}, None),
        ({"label": None}, None),
        ({}, None),
    ],
)
def test_the_model_column_tells_the_label_and_invents_none(labels, model):
    assert [row["model"] for row in rows([{"text": TEXT, **labels}])] == [model] * 3


def test_repeated_rows_get_ids_of_their_own():
    written = rows([{"id": "same", "text": TEXT}] * 2)
    assert len({row["id"] for row in written}) == 6
    assert [row["adv_source_id"] for row in written] == [written[0]["id"]] * 3 + [
        written[3]["id"]
    ] * 3
    assert {row["original_id"] for row in written} == {"same"}


def test_rows_that_cannot_be_attacked_are_copied_and_counted():
    tally = Tally()
    source = [
        {"text": TEXT, "attack": "", "adv_source_id": "x"},
        {"text": TEXT, "attack": "llm_rewrite", "adv_source_id": "x"},
        {"text": " "},
        {"text": None},
    ]
    written = rows(source, tally=tally)
    attacks = ["none", "whitespace", "upper_lower", "llm_rewrite", "none", "none"]
    assert [row["attack"] for row in written] == attacks
    assert {row["adv_source_id"] for row in written[:4]} == {"x"}
    assert [row["generation"] for row in written[3:]] == [TEXT, " ", None]
    assert written[-1]["error"]
    assert (tally.attacked, tally.already_attacked, tally.empty, tally.unreadable) == (1, 1, 1, 1)


def test_a_variant_depends_on_the_seed_and_the_text_alone():
    def last(source, **options):
        return rows(source, **options)[-1]["generation"]

    text = TEXT * 20
    assert last([text]) == last(["Another text.", text], attacks=("upper_lower",))
    assert last([text]) != last([text], seed=1)


def test_an_endless_input_is_streamed():
    first = next(batches(f"{number} {TEXT * 200}" for number in count()))
    assert first["attack"][:3].to_pylist() == ["none", "whitespace", "upper_lower"]
