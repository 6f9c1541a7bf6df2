"""Documents in, rows in RAID's layout out."""

import json
import uuid
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache

import pyarrow as pa

from mgtscore.corpus import conform
from mgtscore.errors import InputError
from mgtscore.metrics.columns import HUMAN, MACHINE, UNKNOWN, UNLABELLED, Categories, read_classes
from mgtscore_workers.attacks.attacker import Attacker

Row = dict[str, str | None]

_RAID_COLUMNS = (
    *("id", "adv_source_id", "source_id", "model", "decoding", "repetition_penalty"),
    *("attack", "domain", "title", "prompt", "generation"),
)
_OWN_COLUMNS = ("label", "group", "source", "part", "original_id", "error")

SCHEMA = pa.schema((name, pa.string()) for name in (*_RAID_COLUMNS, *_OWN_COLUMNS))
"""All strings, since one input's labels may be numbers and the next one's words."""

_CLEAN = "none"


@dataclass
class Tally:
    read: int = 0
    """The rows of the batches begun so far."""
    attacked: int = 0
    already_attacked: int = 0
    empty: int = 0
    unreadable: int = 0
    changed: Counter[str] = field(default_factory=Counter)
    """For each attack, the variants that differ from their text."""

    @property
    def done(self) -> int:
        return self.attacked + self.already_attacked + self.empty + self.unreadable


def raid_batches(
    documents: Iterable[pa.RecordBatch],
    attacker: Attacker,
    tally: Tally,
    on_row: Callable[[], None],
) -> Iterator[pa.RecordBatch]:
    """Every document as it came, followed by its variants if it can have any."""
    for batch in documents:
        tally.read += batch.num_rows
        renamed = batch.rename_columns({"id": "original_id", "text": "generation"})
        rows = []
        for document in conform(renamed, SCHEMA).to_pylist():
            rows += _rows(document, attacker, tally)
            on_row()
        yield pa.RecordBatch.from_pylist(rows, SCHEMA)


def _rows(document: Row, attacker: Attacker, tally: Tally) -> list[Row]:
    text = document["generation"]
    attack = (document["attack"] or "").strip()
    attack = _CLEAN if attack.lower() in ("", _CLEAN) else attack
    # The position tells repeated ids apart, and the text the outputs of different corpora.
    own_id = uuid.uuid5(uuid.NAMESPACE_OID, json.dumps([tally.done, document["original_id"], text]))
    row = document | {
        "id": str(own_id),
        "adv_source_id": document["adv_source_id"] or str(own_id),
        "model": _generator(document["label"], document["model"]),
        "attack": attack,
    }
    variants = {}
    if text is None:
        tally.unreadable += 1
    elif not text.strip():
        tally.empty += 1
    elif attack != _CLEAN:
        tally.already_attacked += 1
    else:
        variants = attacker.variants(text)
        tally.attacked += 1
        tally.changed.update(name for name, variant in variants.items() if variant != text)
    return [row] + [
        row | {"id": str(uuid.uuid5(own_id, name)), "attack": name, "generation": variant}
        for name, variant in variants.items()
    ]


@lru_cache(maxsize=2**10)
def _generator(label: str | None, model: str | None) -> str | None:
    """RAID has no label but this column, so it must tell what `evaluate` reads from the two."""
    table = pa.table({"label": [label], "model": [model]})
    generator = Categories.read(table, "model", blank=UNKNOWN)
    try:
        (kind,) = read_classes(table, generator)
    except InputError:  # Labels of another task, such as attribution's A to F.
        kind = UNLABELLED
    if kind == HUMAN:
        return "human"
    is_unnamed = generator.equals(UNKNOWN)[0] or generator.equals("human")[0]
    return "machine" if kind == MACHINE and is_unnamed else model
