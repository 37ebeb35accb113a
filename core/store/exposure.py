"""Where a column's values may show, for masking."""

import json
from collections.abc import Collection
from typing import Any, NamedTuple

from ..engine.sql import Connection, literal
from .batches import BatchSchema
from .database import among


class CardWords(NamedTuple):
    """What some of a card's findings say, and of which batches."""

    card: int
    batches: list[int]
    rule: str
    columns: list[str]  # those that they name or mention
    said: list[Any]


def card_words(db: Connection, dataset: str, cards: Collection[int] | None) -> list[CardWords]:
    found = db.execute(f"""SELECT card, list(batch), f.rule, f.columns, f.evidence, [f.reason, f.variant, title, advice]
        FROM findings f JOIN cards ON cards.id = f.card
        WHERE f.dataset = {literal(dataset)} AND {among("card", cards)} GROUP BY ALL""").fetchall()
    return [
        CardWords(card, batches, rule, _concerned(columns, evidence), [json.loads(evidence), texts])
        for card, batches, rule, columns, evidence, texts in found
    ]


def rows_on_cards_sql(cards: Collection[int]) -> tuple[str, str]:
    """Queries for the rows, and for the whole batches, whose reason for being held or discarded may quote a card."""
    theirs = f"FROM findings WHERE {among('card', cards)}"
    rows = f"SELECT batch, row FROM anomalies WHERE finding IN (SELECT id {theirs})"
    return rows, f"SELECT batch {theirs} AND (holds = 'batch' OR withdraws)"


def swapped_columns(db: Connection, dataset: str) -> list[list[str]]:
    """Groups of columns that an alert says have changed places."""
    found = db.execute(f"""SELECT DISTINCT columns, evidence FROM findings WHERE dataset = {literal(dataset)}
        AND cause = 'swapped_columns' AND tier = 3 AND status <> 'rejected'""").fetchall()
    return [_concerned(*one) for one in found]


def misplaced_cells(db: Connection, dataset: str) -> list[tuple[int, int, str, str | None, str | None]]:
    """The batch, row, column, value and evidence of each cell that a card says is in the wrong column."""
    return db.execute(f"""SELECT batch, row, "column", value, detail FROM anomalies WHERE "column" NOTNULL
        AND finding IN (SELECT id FROM findings WHERE dataset = {literal(dataset)}
            AND cause = 'swapped_columns' AND tier < 3 AND status <> 'rejected')""").fetchall()


def every_reading(db: Connection, dataset: str) -> list[BatchSchema]:
    """Those of pruned batches and undone decisions too."""
    ours = f"SELECT id FROM batches WHERE dataset = {literal(dataset)}"
    found = db.execute(f"SELECT DISTINCT reading FROM readings WHERE batch IN ({ours})").fetchall()
    return [BatchSchema.from_json(text) for (text,) in found]


def _concerned(columns: list[str], evidence: str) -> list[str]:
    return [*columns, *json.loads(evidence).get("mentions", ())]
