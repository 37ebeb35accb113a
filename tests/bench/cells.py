"""Scores the learned checks on many dirty tables whose right values are known.

usage: python -m tests.bench.cells [FOLDER ...] [--generated N] [--taught random|chosen] [--missing TEXT ...]

Each folder at or under a FOLDER with a dirty.csv and a clean.csv is one table; they are compared by position.
--generated makes tables as the training does, from seeds that it never uses.
--taught first corrects 20 rows of each table, and scores the other rows.
"""

import argparse
import csv
import math
import random
import time
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, median

from core.detectors.cells.questions import ROWS, rows_to_teach
from core.detectors.cells.teaching import Label, examples_from, teach
from core.model.batch import NoHistory
from core.triage.holding import SURE
from tests.cells.tables import batch_of, findings_in

UNUSED_SEEDS = 1_000_000


@dataclass(frozen=True)
class Score:
    wrong: int
    flagged: int
    caught: int
    fixes: int
    right_fixes: int
    held_rows: int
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


def cells_of(dirty, clean, missing=()):
    """Each cell's value and right value. Cells that rightly say one of `missing` are left out."""
    return {
        (row, name): (value, right)
        for (name, values), rights in zip(dirty.items(), clean.values(), strict=True)
        for row, (value, right) in enumerate(zip(values, rights, strict=True), 1)
        if value not in missing or right not in ("", value)
    }


def labels_for(dirty, clean, rows):
    """What a reviewer who corrects these rows says."""
    cells = cells_of(dirty, clean).items()
    return [
        Label(row, name, value != right, True, right or None) for (row, name), (value, right) in cells if row in rows
    ]


def score(dirty, clean, missing=(), taught_rows=()):
    """Both tables map columns to their cells."""
    cells = {cell: pair for cell, pair in cells_of(dirty, clean, missing).items() if cell[0] not in taught_rows}
    wrong = {cell: right for cell, (value, right) in cells.items() if value != right}
    batch, history = batch_of(dirty), NoHistory()
    if taught_rows:
        history.taught = teach(examples_from(batch, history, labels_for(dirty, clean, taught_rows)))
    started = time.process_time()
    findings = findings_in(batch, history)
    seconds = time.process_time() - started
    found = {(one["row"], one["column"]): one for finding in findings for one in finding.anomalies.to_pylist()}
    flagged = found.keys() & cells.keys()
    fixes = {cell: found[cell]["fix"] for cell in flagged if found[cell]["action"] == "set"}
    right = sum(cell in wrong and is_same(fix, wrong[cell]) for cell, fix in fixes.items())
    held = {cell[0] for cell in flagged if found[cell]["probability"] >= SURE}
    return Score(len(wrong), len(flagged), len(flagged & wrong.keys()), len(fixes), right, len(held), seconds)


def columns_of(path):
    with path.open(newline="", encoding="utf-8-sig") as file:
        return {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}


def tables(folders, count):
    for path in sorted(path for folder in folders for path in folder.rglob("clean.csv")):
        yield path.parent.name, columns_of(path.with_name("dirty.csv")), columns_of(path)
    for seed in range(UNUSED_SEEDS, UNUSED_SEEDS + count):
        from tools.cell_model.examples import generated, named

        dirty, clean, _ = generated(seed)
        if dirty != clean:
            yield f"seed {seed}", named(dirty), named(clean)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="*")
    parser.add_argument("--generated", type=int, default=0)
    parser.add_argument("--taught", choices=["random", "chosen"])
    parser.add_argument("--missing", nargs="*", default=(), help="spellings of a missing value, which are not scored")
    args, scores, held, noise = parser.parse_args(), [], [], []
    print(f"{'table':<24} wrong  precision  detection F1  repair F1  CPU s  corrected: held  flagged")
    for name, dirty, clean in tables(args.folders, args.generated):
        rows, taught = len(next(iter(dirty.values()))), set()
        if args.taught == "chosen":
            taught = set(rows_to_teach(batch_of(dirty), NoHistory()))
        elif args.taught:
            taught = set(random.Random(1).sample(range(1, rows + 1), min(ROWS, rows)))
        one, quiet = score(dirty, clean, args.missing, taught), score(clean, clean, args.missing)
        scores, held, noise = [*scores, one], [*held, quiet.held_rows / rows], [*noise, quiet.flagged / rows]
        print(
            f"{name[:23]:<24}{one.wrong:>6}{one.caught / max(1, one.flagged):>11.2f}{one.detection:>14.2f}"
            f"{one.repair:>11.2f}{one.seconds:>7.2f}{held[-1]:>17.1%}{noise[-1]:>9.1%}"
        )
    if not any(one.flagged for one in scores):
        parser.error("nothing was flagged: give a folder with a dirty.csv and a clean.csv, or --generated")
    print(
        f"{len(scores)} tables: F1 {mean(one.detection for one in scores):.2f}, "
        f"precision {mean(one.caught / one.flagged for one in scores if one.flagged):.2f}, "
        f"fixes right {sum(one.right_fixes for one in scores) / max(1, sum(one.fixes for one in scores)):.1%}; "
        f"corrected tables: {mean(held):.2%} of rows held, median {median(noise):.2%} flagged"
    )


if __name__ == "__main__":
    main()
