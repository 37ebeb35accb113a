"""A written rule that keeps being rejected gets a proposed change to its contract. Nothing here applies one."""

import difflib
import hashlib
import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from ...contract import name_key
from ...contract.editing import edited
from ...contract.limits import BOUNDS
from ...engine.sql import Connection, connect, ident, registered
from ...errors import ContractError
from ...formatting import listed
from ...sources import typed_sql
from ...store.batches import load_batches
from ...store.contracts import ContractVersion, contract_versions
from ...store.verdicts import answers_to_rule, last_declined, rejected_rules
from .relaxing import Answers, locate, relax

FEWEST_REJECTIONS = 3


@dataclass(frozen=True)
class Proposal:
    id: str  # a digest of the change, so that an approval is of exactly the diff that was seen
    dataset: str
    rule: str  # such as "max on amount"
    rejections: int
    cards: list[int]
    summary: str
    diff: str
    text: str  # the whole contract, as it would be


def propose(db: Connection, dataset: str) -> list[Proposal]:
    rejected = rejected_rules(db, dataset, FEWEST_REJECTIONS)
    versions = contract_versions(db, dataset) if rejected else []
    return [proposal for rule in rejected if (proposal := _proposal(db, dataset, versions, **rule))]


def _proposal(
    db: Connection, dataset: str, versions: list[ContractVersion], rule: str, columns: list[str], variant: str
) -> Proposal | None:
    contract = versions[-1].contract
    if (stated := locate(contract, rule, columns, variant)) is None:
        return None
    name = f"{rule} on {listed(columns)}" if columns else rule
    name = f"the rule '{variant}'" if rule == "sql" else f"{name} where {variant}" if variant else name
    since = _last_word(db, dataset, name, versions, (rule, columns, variant))
    answered = answers_to_rule(db, dataset, rule, columns, variant)
    rejections = [one for one in answered if one["verdict"] == "reject" and one["decided_at"] > since]
    upheld = [one for one in answered if one["verdict"] != "reject"]
    if (count := len({one["decision"] for one in rejections})) < FEWEST_REJECTIONS:
        return None
    answers = Answers(*(_values(db, dataset, rule, columns, some, contract.timezone) for some in (rejections, upheld)))
    if (relaxed := relax(rule, *stated, answers)) is None:
        return None
    try:
        new = edited(contract, relaxed[0])
    except ContractError:  # it would contradict another rule, or change one that shares its anchor
        return None
    lines = difflib.unified_diff(contract.text.splitlines(), new.text.splitlines(), "now", "proposed", lineterm="")
    digest = hashlib.sha256(json.dumps([dataset, contract.text, new.text]).encode()).hexdigest()[:8]
    cards = sorted({one["card"] for one in rejections})
    return Proposal(digest, dataset, name, count, cards, relaxed[1], "\n".join(lines), new.text)


def _last_word(db: Connection, dataset: str, name: str, versions: list[ContractVersion], found: Any) -> datetime:
    """When the rule was last written, or a change to it declined. Earlier rejections have had their answer."""
    settings = [(stated := locate(one.contract, *found)) and stated[1] for one in versions]
    rewritten = [
        one.saved_at for one, now, was in zip(versions[1:], settings[1:], settings, strict=False) if now != was
    ]
    return max([*rewritten, last_declined(db, dataset, name) or datetime.min])


def _values(
    db: Connection, dataset: str, rule: str, columns: list[str], answered: list[dict[str, Any]], timezone: str
) -> list[str]:
    """A bound is written plainly, so its values are read as their batch read them: 1.234,5 is 1234.5."""
    import pyarrow as pa

    if rule not in BOUNDS or not answered:
        return [value for one in answered for value in one["values"]]
    readings = {batch.id: batch.reading for batch in load_batches(db, dataset)}
    plain: list[str] = []
    with connect(timezone) as con:
        for one in answered:
            (column,) = (c for c in readings[one["batch"]].columns if name_key(c.name) == name_key(columns[0]))
            typed = typed_sql(column) if column.source_type == "VARCHAR" else ident(column.source)
            with registered(con, pa.table({column.source: one["values"]})) as given:
                texts = con.execute(f"SELECT ({typed})::VARCHAR AS text FROM {given} WHERE text NOTNULL").fetchall()
            plain += [text for (text,) in texts]
    return plain
