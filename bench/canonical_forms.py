"""How much of each attack the text profiles undo, and what they cost beside the tokenizer.

    python bench/canonical_forms.py RAID.csv

The file is in RAID's layout, with each text's clean twin (`attack` is "none") among its variants.
"""

import argparse
import csv
import gzip
import os
import time
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from statistics import mean
from typing import NamedTuple

from mgtscore.limits import MAX_DOCUMENT_BYTES
from mgtscore_workers.text import PROFILES, UNTAMPERED, analyze

CLEAN = "none"


class Row(NamedTuple):
    group: str
    attack: str
    text: str


def read_rows(path: Path) -> list[Row]:
    """The rows that have a clean twin in the file."""
    csv.field_size_limit(MAX_DOCUMENT_BYTES)
    opener = gzip.open if path.suffix == ".gz" else open
    with opener(path, "rt", encoding="utf-8", newline="") as file:
        rows = [Row(r["adv_source_id"], r["attack"], r["generation"]) for r in csv.DictReader(file)]
    groups = {row.group for row in rows if row.attack == CLEAN}
    return [row for row in rows if row.group in groups]


def cpu_microseconds(work: Callable[[list[str]], object], texts: list[str]) -> float:
    start = time.process_time()
    work(texts)
    return (time.process_time() - start) / len(texts) * 1e6


def tokenizer_microseconds(name: str, texts: list[str]) -> float:
    os.environ["TOKENIZERS_PARALLELISM"] = "false"
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained(name)
    tokenizer.no_truncation()
    tokenizer.no_padding()
    return min(cpu_microseconds(tokenizer.encode_batch_fast, texts) for _ in range(2))


def shares_by_attack(rows: list[Row], hits: Iterable[bool]) -> dict[str, str]:
    by_attack = defaultdict(list)
    for row, hit in zip(rows, hits, strict=True):
        by_attack[row.attack].append(hit)
    return {attack: f"{mean(found):.1%}" for attack, found in sorted(by_attack.items())}


def measure(profile: str, rows: list[Row]) -> dict[str, str]:
    """One column of the table."""
    texts = [row.text for row in rows]
    first = cpu_microseconds(partial(analyze, profile=profile), texts)
    second = cpu_microseconds(partial(analyze, profile=profile), texts)
    forms, _ = analyze(texts, profile)

    pairs = list(zip(rows, forms, strict=True))
    twins = {row.group: form for row, form in pairs if row.attack == CLEAN}
    clean = {row.text: form for row, form in pairs if row.attack == CLEAN}
    return {
        **shares_by_attack(rows, (form == twins[row.group] for row, form in pairs)),
        "forms per group": f"{len({(row.group, form) for row, form in pairs}) / len(twins):.2f}",
        "clean collisions": str(len(clean) - len(set(clean.values()))),
        "us/document, first pass": f"{first:.0f}",
        "us/document, second pass": f"{second:.0f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, help="a CSV file in RAID's layout, plain or gzipped")
    parser.add_argument("--tokenizer", default="distilbert/distilbert-base-uncased")
    options = parser.parse_args()
    rows = read_rows(options.file)
    if not rows:
        parser.error(f"{options.file} has no rows whose attack is {CLEAN!r}.")

    columns = {profile: measure(profile, rows) for profile in PROFILES}
    _, factors = analyze([row.text for row in rows], "none")
    columns["tampered"] = shares_by_attack(rows, (found != UNTAMPERED for found in factors))

    print("Texts equal to their clean twin, by profile, and texts whose factors show tampering\n")
    print(" " * 26, *(f"{name:>10}" for name in columns))
    for line in columns[PROFILES[0]]:
        print(f"{line:26}", *(f"{column.get(line, ''):>10}" for column in columns.values()))
    clean = [row.text for row in rows if row.attack == CLEAN]
    cost = tokenizer_microseconds(options.tokenizer, clean)
    print(f"\n{options.tokenizer} tokenizes a clean text in {cost:.0f} us of CPU time.")


if __name__ == "__main__":
    main()
