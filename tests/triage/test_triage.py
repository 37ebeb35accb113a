from datetime import UTC, datetime

from core.model.findings import Finding, anomaly_table
from core.triage import deduplicate, group

TIME = datetime(2025, 3, 4, tzinfo=UTC)


def finding(rule, rows, column="x", tier=1, fix=None, value="v", cause="invalid_value", **facts):
    anomalies = rows and anomaly_table(list(rows), column=column, value=value, action=fix and "set", fix=fix)
    return Finding(
        tier, "record", rule, (column,), cause, rule, "{value}", anomalies=anomalies, count=len(rows or ()), **facts
    )


def cells(one):
    return [(row["row"], row["fix"]) for row in one.anomalies.to_pylist()]


def test_a_learned_finding_gives_way_on_a_cell_and_leaves_its_fix():
    written, learned = deduplicate([finding("required", [1, 2], written=True)], [finding("blank", [2, 3], fix="y")])
    assert (cells(written), cells(learned)) == ([(1, None), (2, "y")], [(3, "y")])


def test_two_written_rules_on_one_cell_propose_one_fix():
    found = deduplicate(
        [], [finding("allowed", [1], fix="a", written=True), finding("standard", [1], fix="b", written=True)]
    )
    assert [cells(one) for one in found] == [[(1, "a")], [(1, "a")]]


def test_a_written_rule_alerts_past_five_percent_and_a_learned_one_never():
    findings = [
        finding("min", range(5), written=True),
        finding("max", range(6), written=True),
        finding("typo", range(90)),
    ]
    severities = {draft.lead.rule: draft.lead.severity for draft in group(findings, 100, TIME)}
    assert severities == {"min": "low", "max": "high", "typo": "low"}


def test_an_incident_takes_in_the_rows_that_its_repair_explains():
    incident = finding("units", range(50), tier=3, fix="1", cause="unit_change", severity="high")
    others = [finding("max", [1, 2, 70], written=True), finding("range", range(40), tier=2), finding("min", [3], "y")]
    card, *rest = group([*others, incident], 100, TIME)
    assert [(one.rule, len(one.anomalies)) for one in card.findings] == [("units", 50), ("max", 2)]
    assert [(draft.lead.rule, cells(draft.lead)) for draft in rest] == [("max", [(70, None)]), ("min", [(3, None)])]


def test_a_card_about_drift_takes_in_no_rows():
    drift = finding("drift", None, tier=3, cause="drift", severity="high")
    assert [len(draft.findings) for draft in group([finding("range", range(40), tier=2), drift], 100, TIME)] == [1, 1]
