"""What a detector returns. Triage turns findings into cards."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, get_args

from .segments import Segment

if TYPE_CHECKING:
    import pyarrow as pa

Severity = Literal["critical", "high", "low"]
AnomalyType = Literal["record", "shape", "batch"]

SEVERITIES: tuple[Severity, ...] = ("critical", "high", "low")
Cause = Literal[
    "partial_load", "duplicate_load", "missing_batch", "missing_segment", "stale_data", "volume_spike",
    "missing_values", "default_values", "unit_change", "recoded_values", "swapped_columns", "broken_relation",
    "truncated_values", "drift", "volatility", "schema_change", "invalid_value", "outlier", "other",
]  # fmt: skip
CAUSES: tuple[Cause, ...] = get_args(Cause)


@dataclass(frozen=True)
class Repair:
    """A fix for a whole batch, as SQL over its typed columns. Triage spells it out cell by cell."""

    where: str = "true"  # the rows that it touches; may use window functions
    assign: dict[str, str] = field(default_factory=dict)  # column to its new value; empty drops the rows
    among: Sequence[str] = ()  # the columns that its window functions are partitioned by


@dataclass(frozen=True)
class Due:
    """A batch that never came. One that arrives from `earliest` to before `latest` fills the gap."""

    time: datetime
    earliest: datetime
    latest: datetime


@dataclass
class Finding:
    """One rule's or one monitor's verdict on one batch."""

    tier: int
    type: AnomalyType
    rule: str
    columns: tuple[str, ...]
    cause: Cause
    # One sentence with no count of rows in it, since the card may grow.
    title: str
    # Why it fired. For each anomaly, {value}, {fix} and {detail} stand for that row's own.
    reason: str
    severity: Severity = "low"
    # What accepting does ("Replace usd with USD") or, where nothing can be repaired, what to do.
    fix: str | None = None
    # Made by `anomaly_table`.
    anomalies: pa.Table | None = None
    # Set by triage: it is shown on its card, but keeps no row and no batch out of gold.
    flows: bool = False
    # The id of the batch that its rows are in, where this one has shown an earlier one to be wrong. They stay in gold.
    earlier_batch: int | None = None
    # The rows concerned, where there are no anomalies to count.
    count: int = 0
    repair: Repair | None = None
    # Every row is held, and accepting takes the whole batch out (or applies `renames`).
    withdraws: bool = False
    # A missing column, to the source column that seems to have taken its place.
    renames: dict[str, str] = field(default_factory=dict)
    due: Due | None = None
    # It comes from a contract's rule, not from something learned.
    written: bool = False
    # Tells apart findings of one rule and the same columns that belong on separate cards.
    variant: str = ""
    # The metrics that stay out of the baseline, unless the card is rejected.
    metrics: tuple[str, ...] = ()
    # Plain JSON for the card. "segment": {"column", "value"} names the rows that explain it; "points": further
    # sentences; "mentions": other columns whose values the texts show; "metric": the one to chart.
    evidence: dict[str, Any] = field(default_factory=dict)
    # Numbers that describe it whatever the dataset, for the models that learn from decisions.
    features: dict[str, float] = field(default_factory=dict)


def anomaly_table(row: Any, **fields: Any) -> pa.Table:
    """Anomalies, one to a cell or row. Each field is a sequence as long as `row`, or one value for all.

    column      None for a rule over several columns
    value       the cell as text
    action      "set", "drop", or None for no fix
    fix         the value to set, as plain text (ISO dates, a decimal point); None sets the cell to missing
    detail      a short text for the reason's {detail}: the evidence for this row
    segment     the `Segment` that it was compared with, to which a reject applies; or just a label for one
    confidence  the measured share of such fixes that are right; None where that was not measured
    probability that the value is wrong, for a learned finding: it orders the card, and decides what is held
    """
    import pyarrow as pa

    texts = ("column", "value", "action", "fix", "detail", "segment", "scope")
    numbers = ("confidence", "probability")
    types = {"row": pa.int64()} | dict.fromkeys(texts, pa.string()) | dict.fromkeys(numbers, pa.float64())
    if unknown := fields.keys() - types.keys():
        raise TypeError(f"anomalies have no field {sorted(unknown)}")

    def filled(values: Any, kind: pa.DataType) -> pa.Array:
        if values is None or isinstance(values, str | float):
            return pa.repeat(pa.scalar(values, kind), len(row))
        if not isinstance(values, pa.Array | pa.ChunkedArray):
            values = pa.array(values, from_pandas=True)
        return values.cast(kind)

    given = fields | {"row": row} | _segment_fields(fields.get("segment"))
    return pa.table({name: filled(given.get(name), kind) for name, kind in types.items()})


def _segment_fields(segments: Any) -> dict[str, Any]:
    """A segment is stored twice: as a label to show, and as JSON in `scope`."""
    if isinstance(segments, Segment):
        return {"segment": segments.label, "scope": segments.to_json()}
    if not isinstance(segments, list) or not any(isinstance(one, Segment) for one in segments):
        return {}
    stored = {one: (one.label, one.to_json()) if one else (None, None) for one in set(segments)}
    return {name: [stored[one][place] for one in segments] for place, name in enumerate(("segment", "scope"))}


@dataclass
class Draft:
    """Findings of one batch that have one cause."""

    lead: Finding  # what the card says
    findings: list[Finding]
    time: datetime
    batch: int | None = None
    cause: str | None = None  # a model's word for the card; the findings keep their own, which monitors recognise

    @property
    def signature(self) -> str:
        lead = self.lead
        kind = lead.cause if lead.tier == 3 else lead.rule
        return json.dumps(
            [lead.tier, kind, lead.columns, lead.variant, lead.severity, lead.written and lead.tier < 3 and lead.title]
        )
