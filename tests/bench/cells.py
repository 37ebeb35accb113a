"""Scores the learned checks on dirty tables whose right values are known.

usage: python -m tests.bench.cells FOLDER [--plant SHARE] [--seed N] [--missing TEXT ...]

Each folder at or under FOLDER with a dirty.csv and a clean.csv is one table; they are compared by position.
"""

import argparse
import csv
import math
import time
from dataclasses import dataclass
from pathlib import Path

from core.detectors.cells import find_wrong_cells
from core.model.batch import NoHistory
from tests.cells.planting import plant
from tests.cells.tables import batch_of


@dataclass(frozen=True)
class Score:
    wrong: int
    flagged: int
    caught: int
    fixes: int
    right_fixes: int
    cards: int
    seconds: float

    @property
    def detection(self):
        return 2 * self.caught / max(1, self.flagged + self.wrong)

    @property
    def repair(self):
        return 2 * self.right_fixes / max(1, self.fixes + self.wrong)


def is_same(proposed, right):
    try:
        return math.isclose(float(proposed or ""), float(right))
    except ValueError:
        return (proposed or "") == right.strip()


def score(dirty, clean, missing=()):
    """Both map columns to their cells. Cells that rightly say one of `missing` are left out."""
    cells = {
        (row, name): (value, right)
        for (name, values), rights in zip(dirty.items(), clean.values(), strict=True)
        for row, (value, right) in enumerate(zip(values, rights, strict=True), 1)
        if value not in missing or right not in ("", value)
    }
    wrong = {cell: right for cell, (value, right) in cells.items() if value != right}
    batch, started = batch_of(dirty), time.process_time()
    findings = find_wrong_cells(batch, NoHistory())
    seconds = time.process_time() - started
    found = {(one["row"], one["column"]): one for finding in findings for one in finding.anomalies.to_pylist()}
    flagged = found.keys() & cells.keys()
    fixes = {cell: found[cell]["fix"] for cell in flagged if found[cell]["action"] == "set"}
    right = sum(cell in wrong and is_same(fix, wrong[cell]) for cell, fix in fixes.items())
    return Score(len(wrong), len(flagged), len(flagged & wrong.keys()), len(fixes), right, len(findings), seconds)


def columns_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--plant", type=float, help="plant mistakes in this share of clean.csv, in place of dirty.csv")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--missing", nargs="*", default=(), help="spellings of a missing value, which are not scored")
    args = parser.parse_args()
    paths = sorted(args.folder.rglob("clean.csv"))
    if not paths:
        parser.error(f"there is no clean.csv at or under {args.folder}")
    print(
        "table        wrong  precision  recall  detection F1  repair F1  fixes right  cards  CPU s  flagged when clean"
    )
    for path in paths:
        clean = columns_of(path)
        dirty = plant(clean, args.plant, args.seed) if args.plant else columns_of(path.with_name("dirty.csv"))
        one, quiet = score(dirty, clean, args.missing), score(clean, clean, args.missing)
        print(
            f"{path.parent.name:<12}{one.wrong:>6}{one.caught / max(1, one.flagged):>11.2f}"
            f"{one.caught / max(1, one.wrong):>8.2f}{one.detection:>14.2f}{one.repair:>11.2f}"
            f"{one.right_fixes / max(1, one.fixes):>13.2f}{one.cards:>7}{one.seconds:>7.2f}{quiet.flagged:>20}"
        )


if __name__ == "__main__":
    main()
