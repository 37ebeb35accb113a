"""What a dataset's owner has said of its loads, so that no later scan asks again."""

import json
from dataclasses import dataclass

from ..contract import name_key
from ..engine.sql import Connection, literal

SHORT_SNAPSHOT = "short_snapshot"


@dataclass(frozen=True)
class Answers:
    renames: dict[str, str]  # the dataset's name for a source's column, by the `name_key` of the source's
    repeats_are_new: bool  # in a dataset with no key, rows that look like earlier ones are not repeats
    short_snapshots: set[int]  # the batches that were far smaller than the one before, and yet whole


def read_answers(db: Connection, dataset: str) -> Answers:
    found = db.execute(f"""SELECT rule, status, batch, renames FROM findings
        WHERE dataset = {literal(dataset)} AND tier = 1 AND status IN ('accepted', 'rejected')
            AND (renames <> '{{}}' OR rule = '{SHORT_SNAPSHOT}' OR (rule = 'unique' AND NOT written))
        ORDER BY id""").fetchall()
    accepted = [json.loads(renames) for _, status, _, renames in found if status == "accepted"]
    rejected = [(rule, batch) for rule, status, batch, _ in found if status == "rejected"]
    return Answers(
        {name_key(successor): name for renames in accepted for name, successor in renames.items()},
        any(rule == "unique" for rule, _ in rejected),
        {batch for rule, batch in rejected if rule == SHORT_SNAPSHOT},
    )
