"""The log of decisions, a page at a time."""

from dataclasses import dataclass

from ..model import Decision
from ..sql import Connection, scalar
from ..store.database import equal
from ..store.decisions import list_decisions


@dataclass(frozen=True)
class Log:
    decisions: list[Decision]  # newest first
    titles: dict[int, str]  # of their cards
    total: int
    people: list[str]  # everyone who has decided anything


def read_log(
    db: Connection, dataset: str | None, who: str | None, verdict: str | None, limit: int | None, offset: int
) -> Log:
    chosen = f"FROM decisions WHERE {equal('dataset', dataset)} AND {equal('who', who)} AND {equal('verdict', verdict)}"
    page = f"LIMIT {'ALL' if limit is None else int(limit)} OFFSET {int(offset)}"
    ids = [one for (one,) in db.execute(f"SELECT id {chosen} ORDER BY id DESC {page}").fetchall()]
    people = [name for (name,) in db.execute("SELECT DISTINCT who FROM decisions ORDER BY 1").fetchall()]
    return Log(list_decisions(db, ids=ids), {}, scalar(db, f"SELECT count(*) {chosen}"), people)
