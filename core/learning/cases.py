"""Cards as the models see them: as their checks raised them, before any model spoke."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

from ..engine.sql import Connection
from ..model.findings import Draft
from ..model.metric_keys import BUSINESS
from ..store.card_writer import holds
from ..store.database import digest
from ..store.verdicts import decided_cards

MOST_LABELS = 5_000  # the latest
SEGMENT = ", segment "  # in an input's name, before the digest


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
    segment: str = ""  # a digest of the rows or the metric that it is about, so that no model keeps a value

    @classmethod
    def of(cls, dataset: str, draft: Draft) -> Self:
        lead, stops = draft.lead, any(holds(finding) == "batch" or finding.due for finding in draft.findings)
        where = dataset, lead.tier, lead.rule, lead.columns
        return cls(*where, lead.written, lead.severity, lead.cause, lead.features, stops, _segment(lead.evidence))

    @classmethod
    def stored(cls, card: Mapping[str, Any]) -> Self:
        evidence = json.loads(card["evidence"])
        said, features = evidence.get("model", {}), json.loads(card["features"])
        severity, cause = said.get("raised_severity", card["severity"]), said.get("raised_cause", card["raised_cause"])
        where = card["dataset"], card["tier"], card["rule"], tuple(card["columns"])
        return cls(*where, card["written"], severity, cause, features, card["stops_batch"], _segment(evidence))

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
        """Stored models know their inputs by these names."""
        kind = _spoken(self.kind)
        within = f"{kind} in {self.dataset}"
        facts = [kind, within, f"Found by {self.rule}".replace("_", " "), f"Raised as {self.severity}"]
        facts += [f"{within}: {', '.join(self.columns)}"] if self.columns else []
        facts += [f"{within}{SEGMENT}{self.segment}"] if self.segment else []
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
    """One for each decided card, in the order of deciding."""
    return [
        Label(
            Case.stored(card),
            card["decision"],
            card["verdict"],
            card["stated"] or (card["raised_cause"] if card["verdict"] == "accept" else None),
            card["stated"] is not None,
        )
        for card in reversed(decided_cards(db, dataset, MOST_LABELS))
    ]


def _segment(evidence: Mapping[str, Any]) -> str:
    segment, metric = evidence.get("segment") or {}, evidence.get("metric") or ""
    parts = segment.get("column"), segment.get("value"), metric if metric.startswith(BUSINESS) else None
    return digest(parts) if any(parts) else ""


def _spoken(name: str) -> str:
    return name.replace("_", " ").capitalize()
