"""Which findings keep rows out of gold. The others are shown on their card, while their rows flow on."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from ..contract import Hold
from ..model.findings import Draft, Finding
from .anomalies import narrowed, rows_of

SURE = 0.9  # the probability of a real error from which a learned finding holds its row
UNREADABLE = ("malformed_row", "type", "no_day")  # gold has no place for these rows, whatever is to be held


def apply_hold(finding: Finding, hold: Hold) -> list[Finding]:
    """The finding, marked if it flows; or its sure rows and the rest, as two."""
    if hold == "none" and finding.severity == "critical":
        finding = replace(finding, severity="high")
    if hold == "all" or finding.flows or finding.rule in UNREADABLE or (finding.written and hold != "none"):
        return [replace(finding, flows=False) if hold == "all" else finding]
    if hold != "sure":
        return [_flowing(finding)]
    if finding.anomalies is None or finding.tier == 3:
        return [finding]
    sure = finding.anomalies["probability"].fill_null(1.0).to_numpy() >= SURE
    if not sure.any():
        return [_flowing(finding)]
    # A row is decided as a whole, so all its cells stay in one finding.
    rows = finding.anomalies["row"].to_numpy()
    held = sure if sure.all() else np.isin(rows, rows[sure])
    flagged = narrowed(finding, ~held)
    return [*filter(None, [narrowed(finding, held), flagged and _flowing(flagged)])]


def with_hold(draft: Draft, hold: Hold) -> Draft:
    findings = [part for finding in draft.findings for part in apply_hold(finding, hold)]
    blocks = any(finding.severity == "critical" for finding in findings)
    lowered = draft.lead.severity == "critical" and not blocks
    return replace(draft, findings=findings, lead=replace(draft.lead, severity="high") if lowered else draft.lead)


def held_rows(findings: Iterable[Finding], hold: Hold) -> np.ndarray:
    return rows_of(part for finding in findings for part in apply_hold(finding, hold) if not part.flows)


def _flowing(finding: Finding) -> Finding:
    return replace(finding, flows=True, severity="high" if finding.severity == "critical" else finding.severity)
