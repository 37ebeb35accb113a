"""The log of decisions, a page at a time."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from ..engine.sql import Connection, scalar
from ..model.cards import Decision
from ..store.database import equal
from ..store.decisions import list_decisions

if TYPE_CHECKING:
    import pyarrow as pa

_EXPORTED = (
    "id", "decided_at", "who", "verdict", "dataset", "card", "title", "fixed", "discarded", "released", "cause", "note",
    "undone",
)  # fmt: skip


@dataclass(frozen=True)
class Log:
    decisions: list[Decision]  # newest first
    titles: dict[int, str]  # of their cards
    total: int

    def table(self) -> pa.Table:
        import pyarrow as pa

        lines = [
            asdict(one)
            | {"title": self.titles.get(one.card or 0), "decided_at": one.decided_at.isoformat("T", "seconds")}
            for one in self.decisions
        ]
        return pa.table({name: [line[name] for line in lines] for name in _EXPORTED})


def read_log(
    db: Connection, dataset: str | None, who: str | None, verdict: str | None, limit: int | None, offset: int
) -> Log:
    chosen = f"FROM decisions WHERE {equal('dataset', dataset)} AND {equal('who', who)} AND {equal('verdict', verdict)}"
    page = f"LIMIT {'ALL' if limit is None else int(limit)} OFFSET {int(offset)}"
    ids = [one for (one,) in db.execute(f"SELECT id {chosen} ORDER BY id DESC {page}").fetchall()]
    return Log(list_decisions(db, ids=ids), {}, scalar(db, f"SELECT count(*) {chosen}"))


def reviewers(db: Connection) -> list[str]:
    return [name for (name,) in db.execute("SELECT DISTINCT who FROM decisions ORDER BY 1").fetchall()]
