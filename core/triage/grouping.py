"""One incident is one card, however many metrics, rules and rows it touches."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from ..formatting import listed
from ..model.findings import SEVERITIES, Draft, Finding
from .anomalies import has_fix, narrowed, rows_of, same_cells, with_fixes
from .holding import SURE

ALERT_SHARE = 0.05  # of a batch, quarantined by one written rule
CROWD_ROWS = 20  # that are probably wrong, and as large a share, make a learned finding an alert too
FLOOD_SHARE = 0.01  # fewer row findings than this are the ordinary strays, whatever else happened that day
_REPEATS = ("duplicate_load", "stale_data")
_BROKEN_CELLS = (
    "missing_values", "default_values", "unit_change", "recoded_values", "swapped_columns", "broken_relation",
    "truncated_values", "other",
)  # fmt: skip
_TOO_FEW = ("partial_load", "missing_segment")
_SAME_AS_RULE = {"min_rows": _TOO_FEW, "short_snapshot": _TOO_FEW, "freshness": ("stale_data",)}


def group(findings: Sequence[Finding], rows: int, time: datetime, settled: bool = False) -> list[Draft]:
    """The batch's cards, alerts first. A `settled` dataset has enough history for a crowd of errors to be news."""
    loose = [finding for finding in findings if finding.tier < 3]
    groups: list[list[Finding]] = []
    for incident in (finding for finding in findings if finding.tier == 3):
        members, loose = _gathered(incident, loose, rows)
        groups.append([incident, *members])
    for rule in ("missing_column", "extra_column"):
        alike = [one for one in loose if one.rule == rule and one.anomalies is None and not one.renames]
        loose = [one for one in loose if not any(one is other for other in alike)]
        groups += [alike] if alike else []
    alerted = {name for first, *_ in groups if first.severity != "low" for name in first.columns}
    groups += [[_as_crowd(one, rows) if settled and alerted.isdisjoint(one.columns) else one] for one in loose]
    drafts = [_draft([_graded(finding, rows) for finding in members], time) for members in groups]
    return sorted(drafts, key=lambda draft: SEVERITIES.index(draft.lead.severity))


def _gathered(incident: Finding, loose: Sequence[Finding], rows: int) -> tuple[list[Finding], list[Finding]]:
    """The findings that an incident explains, and the rest."""
    members, rest = [], []
    for finding in loose:
        explained, other = _split(incident, finding, rows)
        members += [explained] if explained else []
        rest += [other] if other else []
    return members, rest


def _split(incident: Finding, finding: Finding, rows: int) -> tuple[Finding | None, Finding | None]:
    if finding.anomalies is None:
        same_columns = finding.type == "shape" and not set(finding.columns).isdisjoint(incident.columns)
        told = same_columns or incident.cause in _SAME_AS_RULE.get(finding.rule, ())
        return (finding, None) if told and incident.anomalies is None else (None, finding)
    if not _related(incident, finding):
        return None, finding
    if incident.anomalies is None or "question" in finding.evidence:
        flood = finding.count >= max(5, FLOOD_SHARE * rows) and incident.severity != "low"
        return (finding, None) if flood else (None, finding)
    repaired = np.isin(finding.anomalies["row"].to_numpy(), rows_of([incident]))
    # A written rule's verdict is never dropped: it is checked again once the repair is accepted.
    explained = narrowed(finding, repaired) if finding.written or finding.rule == "type" else None
    if incident.severity == "low" and explained is None:
        return None, _agreeing(finding, incident)
    return explained and _agreeing(explained, incident), narrowed(finding, ~repaired)


def _agreeing(finding: Finding, incident: Finding) -> Finding:
    """A cell has one proposed fix: the incident's."""
    assert finding.anomalies is not None and incident.anomalies is not None
    positions = same_cells(finding.anomalies, incident.anomalies)
    return replace(finding, anomalies=with_fixes(finding.anomalies, incident.anomalies, positions, evidence=False))


def _related(incident: Finding, finding: Finding) -> bool:
    if incident.cause in _REPEATS:
        return finding.rule == "unique"
    concerned = {*finding.columns, *(() if finding.written else finding.evidence.get("mentions", ()))}
    return incident.cause in _BROKEN_CELLS and not concerned.isdisjoint(incident.columns)


def _as_crowd(finding: Finding, rows: int) -> Finding:
    """Many rows that break what all earlier batches kept are an incident, even where no monitor saw one."""
    if finding.tier != 2 or finding.written or finding.anomalies is None:
        return finding
    sure = np.count_nonzero(finding.anomalies["probability"].to_numpy() >= SURE)
    return replace(finding, severity="high") if sure >= max(CROWD_ROWS, ALERT_SHARE * rows) else finding


def _graded(finding: Finding, rows: int) -> Finding:
    if finding.anomalies is None or finding.tier == 3:
        return finding
    finding = replace(finding, count=len(rows_of([finding])))
    if finding.written and finding.severity == "low" and finding.count > ALERT_SHARE * rows:
        finding = replace(finding, severity="high")
    if finding.rule in ("allowed", "standard") and finding.anomalies and has_fix(finding.anomalies).mean() > 0.5:
        finding = replace(finding, cause="recoded_values")
    return finding


def _draft(findings: list[Finding], time: datetime) -> Draft:
    # A question, or a rule about the whole batch, says more than the monitor that noticed the same thing.
    plain = [one for one in findings if "question" in one.evidence or (one.tier == 1 and one.anomalies is None)]
    lead = (plain or findings)[0]
    alike = [name for one in plain if one.rule == lead.rule and one.type == "shape" for name in one.columns]
    if len(alike) > 1:
        title = "The columns {} are missing" if lead.rule == "missing_column" else "There are new columns: {}"
        fix = "Ask for the batch again with all its columns" if lead.rule == "missing_column" else None
        lead = replace(lead, columns=tuple(alike), title=title.format(listed(alike)), fix=fix)
    severity = min((finding.severity for finding in findings), key=SEVERITIES.index)
    mentions = {name for one in findings for name in (*one.columns, *one.evidence.get("mentions", ()))}
    others = {"mentions": sorted(extra)} if (extra := mentions - set(lead.columns)) else {}
    written = any(finding.written for finding in findings)
    return Draft(replace(lead, severity=severity, written=written, evidence=lead.evidence | others), findings, time)
