"""The documents that the comparisons read: rows of `text` and, if it is known, `label`."""

import random
from collections import defaultdict

import pyarrow as pa

from mgtscore.corpus import Corpus, ReadOptions
from mgtscore.metrics import is_labelled
from mgtscore.metrics.rows import read_rows
from mgtscore_workers.text import preprocess

RAID_VARIANTS = 12


def shuffled_rows(paths, keep=()):
    rows = []
    for batch in Corpus(paths, ReadOptions(extra_columns=keep)):
        table = pa.Table.from_batches([batch])
        columns = table.select(["text", *keep])
        if is_labelled(table.column_names):
            scored = table.append_column("score", pa.repeat(0.0, len(table)))
            columns = columns.append_column("label", pa.array(read_rows(scored, []).is_machine * 1))
        rows += [row for row in columns.to_pylist() if row["text"]]
    random.Random(0).shuffle(rows)
    return rows


def distinct(rows, profile):
    """Those that give the model something to read, and something new."""
    seen = {""}
    for row in rows:
        if (model_input := preprocess(row["text"], profile).strip().lower()) not in seen:
            seen.add(model_input)
            yield row


def distinct_rows(paths, profile):
    """Human and machine texts by turns, if there are labels: a small sample needs both."""
    rows = shuffled_rows(paths)
    places = defaultdict(int)

    def place(row):
        places[row.get("label")] += 1
        return places[row.get("label")]

    return distinct(sorted(rows, key=place), profile)


def raid_groups(paths, wanted):
    """Each text's variants. The clean rows of other texts stand in for any that are missing.

    A stand-in is the unused text of the same label that is nearest in length.
    """
    by_text = defaultdict(list)
    for row in shuffled_rows(paths, keep=("adv_source_id", "attack")):
        by_text[row["adv_source_id"]].append(row)
    groups = sorted(by_text.values(), key=lambda group: group[0]["adv_source_id"])
    clean = [next(row for row in group if row["attack"] == "none") for group in groups]
    spare = clean[wanted:]
    for group, own in zip(groups[:wanted], clean, strict=False):
        while len(group) < RAID_VARIANTS:
            alike = [row for row in spare if row["label"] == own["label"]]
            if not alike:
                raise SystemExit("The corpus has too few texts. Ask for fewer.")
            group.append(min(alike, key=lambda row: abs(len(row["text"]) - len(own["text"]))))
            spare.remove(group[-1])
        yield group


def take(items, count):
    found = [item for _, item in zip(range(count), items, strict=False)]
    if len(found) < count:
        raise SystemExit("The corpus has too few distinct texts. Ask for fewer.")
    return found


def as_table(texts):
    return pa.table({"id": range(len(texts)), "text": texts})
