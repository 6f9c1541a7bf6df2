"""How much of each attack the text profiles undo.

    python bench/canonical_forms.py RAID.csv

The file is in RAID's layout, with each text's clean twin (`attack` is "none") among its variants.
"""

import argparse
import csv
import gzip
from collections import defaultdict
from collections.abc import Iterable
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


def shares_by_attack(rows: list[Row], hits: Iterable[bool]) -> dict[str, str]:
    by_attack = defaultdict(list)
    for row, hit in zip(rows, hits, strict=True):
        by_attack[row.attack].append(hit)
    return {attack: f"{mean(found):.1%}" for attack, found in sorted(by_attack.items())}


def measure(profile: str, rows: list[Row]) -> dict[str, str]:
    """One column of the table."""
    texts = [row.text for row in rows]
    forms, _ = analyze(texts, profile)

    pairs = list(zip(rows, forms, strict=True))
    twins = {row.group: form for row, form in pairs if row.attack == CLEAN}
    clean = {row.text: form for row, form in pairs if row.attack == CLEAN}
    return {
        **shares_by_attack(rows, (form == twins[row.group] for row, form in pairs)),
        "forms per group": f"{len({(row.group, form) for row, form in pairs}) / len(twins):.2f}",
        "clean collisions": str(len(clean) - len(set(clean.values()))),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("file", type=Path, help="a CSV file in RAID's layout, plain or gzipped")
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


if __name__ == "__main__":
    main()
