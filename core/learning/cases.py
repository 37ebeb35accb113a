"""Cards as the models see them: as their signatures raised them, before any model spoke."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from ..engine.sql import Connection
from ..model.findings import Draft
from ..store.card_writer import holds
from ..store.database import equal, records

MOST_LABELS = 5_000  # the latest
_AS_RAISED = """id, dataset, tier, rule, columns, written, severity, raised_cause, evidence, features,
    id IN (SELECT card FROM findings WHERE holds = 'batch' OR batch IS NULL) AS stops_batch"""


@dataclass(frozen=True)
class Case:
    dataset: str
    tier: int
    rule: str
    columns: tuple[str, ...]
    written: bool
    severity: str
    cause: str
    features: Mapping[str, float]
    stops_batch: bool = False  # a whole batch is held, or never came

    @classmethod
    def of(cls, dataset: str, draft: Draft) -> Self:
        lead, stops = draft.lead, any(holds(finding) == "batch" or finding.due for finding in draft.findings)
        where = dataset, lead.tier, lead.rule, lead.columns
        return cls(*where, lead.written, lead.severity, lead.cause, lead.features, stops)

    @classmethod
    def stored(cls, card: Mapping[str, Any]) -> Self:
        said = json.loads(card["evidence"]).get("model", {})
        severity, cause = said.get("raised_severity", card["severity"]), said.get("raised_cause", card["raised_cause"])
        where = card["dataset"], card["tier"], card["rule"], tuple(card["columns"])
        return cls(*where, card["written"], severity, cause, json.loads(card["features"]), card["stops_batch"])

    @property
    def kind(self) -> str:
        """What went wrong, whatever the dataset. Several monitors may come upon the same incident."""
        return self.cause if self.tier == 3 else f"{self.cause} by {self.rule}"

    @property
    def place(self) -> str:
        return json.dumps([self.kind, self.dataset, self.columns])

    @property
    def measures(self) -> dict[str, float]:
        """The detector's features, squashed so that no wild one outweighs the rest."""
        return {name: math.asinh(value) for name, value in self.features.items() if value and math.isfinite(value)}

    @property
    def inputs(self) -> dict[str, float]:
        """Each name is what a person would call the input, so that the models can say what matters."""
        kind = _spoken(self.kind)
        within = f"{kind} in {self.dataset}"
        facts = [kind, within, f"Found by {self.rule}".replace("_", " "), f"Raised as {self.severity}"]
        facts += [f"{within}: {', '.join(self.columns)}"] if self.columns else []
        measures = {_spoken(name): value for name, value in self.measures.items()}
        # A measure can mean one thing for one kind of incident, and another for the next.
        own = {f"{name}, for {kind.lower()}": value for name, value in measures.items()}
        return measures | own | dict.fromkeys(facts, 1.0)


@dataclass(frozen=True)
class Label:
    case: Case
    decision: int
    verdict: str  # accept, reject or keep
    cause: str | None = None  # the true one, where the decision tells it
    stated: bool = False  # the reviewer chose the cause, rather than letting the card's stand

    @property
    def real(self) -> bool:
        """It was worth raising. A keep is no false alarm."""
        return self.verdict != "reject"


def read_labels(db: Connection, dataset: str | None = None) -> list[Label]:
    """One for each decided card, in the order of deciding. A card with any real row in it was worth raising."""
    found = records(
        db,
        f"""SELECT {_AS_RAISED}, decision, verdict, stated FROM cards JOIN (
            SELECT card AS id, max(id) AS decision,
                arg_min(verdict, list_position(['accept', 'keep', 'reject'], verdict)) AS verdict,
                arg_max(cause, id) FILTER (verdict <> 'reject') AS stated
            FROM decisions WHERE verdict IN ('accept', 'keep', 'reject')
                AND id NOT IN (SELECT unnest(undoes) FROM decisions) GROUP BY card
        ) USING (id)
        WHERE status NOT IN ('open', 'undone') AND {equal("dataset", dataset)}
        ORDER BY decision DESC LIMIT {MOST_LABELS}""",
    )
    return [
        Label(
            Case.stored(card),
            card["decision"],
            card["verdict"],
            card["stated"] or (card["raised_cause"] if card["verdict"] == "accept" else None),
            card["stated"] is not None,
        )
        for card in reversed(found)
    ]


def open_cases(db: Connection) -> list[dict[str, Any]]:
    """The open cards, for `Case.stored`."""
    return records(db, f"SELECT {_AS_RAISED} FROM cards WHERE status = 'open'")


def _spoken(name: str) -> str:
    return name.replace("_", " ").capitalize()
