"""Keeps the cards of reconciliations true, whenever either of their sides has changed."""

from collections.abc import Sequence

from ..contract import Contract, MetricRule
from ..engine.sql import Connection
from ..model.findings import Draft
from ..pipeline.reconciliation import compare
from ..store.batches import load_batches
from ..store.card_state import refresh_cards
from ..store.contracts import current_contract
from ..store.database import Store
from ..store.differences import OpenFinding, forget_gaps, is_unchanged, reconciling_datasets, save_finding, undecided
from .transaction import deciding


def reconcile(store: Store, changed: str, who: str, scanned: bool = False) -> dict[str, list[int]]:
    """Compares a dataset with all that it must equal, or that must equal it. Returns the open cards, by dataset.

    A `source` moves on by itself, so it is compared only with rows that were just `scanned`, and outside any session.
    """
    with store.session() as db:
        contracts = {name: current_contract(db, name) for name in reconciling_datasets(db)}
    cards: dict[str, list[int]] = {}
    for dataset, contract in contracts.items():
        for metric in contract.metrics:
            other = metric.equals
            if other and changed in (dataset, other.dataset) and (scanned or other.dataset):
                cards.setdefault(dataset, []).extend(_check(store, dataset, contract, metric, who))
    if changed in contracts:
        with store.session() as db:
            stated = {metric.name for metric in contracts[changed].metrics if metric.equals}
            obsolete = [one for name, some in undecided(db, changed).items() if name not in stated for one in some]
        if obsolete:
            with store.transaction() as db:
                _close(store, db, changed, obsolete, who, "The contract no longer asks for this comparison")
    return cards


def _check(store: Store, dataset: str, contract: Contract, metric: MetricRule, who: str) -> list[int]:
    assert metric.equals
    sides = [name for name in (dataset, metric.equals.dataset) if name]
    with store.session() as db:
        before = [load_batches(db, name) for name in sides]
    if (latest := next((one for one in reversed(before[0]) if one.standing == "live"), None)) is None:
        return []
    finding, gaps = compare(store, dataset, contract, metric)
    draft = Draft(finding, [finding], latest.time, latest.id) if finding else None
    with store.session() as db:
        if [load_batches(db, name) for name in sides] != before:
            return []  # whoever changed them compares them again
        found = undecided(db, dataset).get(metric.name, [])
        if draft is None:
            if found:
                with store.transaction() as db:
                    _close(store, db, dataset, found, who, f"{dataset} and {metric.equals.label} now agree")
            return []
        # An alert stays one. A card that was only waiting gives way to a new one, which is announced.
        was = next((one for one in found if one.severity in ("high", draft.lead.severity)), None)
        if was and found == [was] and is_unchanged(db, was, draft):
            return [was.card]
        if was and "groups" not in draft.lead.evidence and draft.lead.severity != was.severity:
            return [was.card]  # an outage must not wipe out the differences that were found before it
        with store.transaction() as db:
            _close(store, db, dataset, [one for one in found if one is not was], who, "A newer card takes its place")
            card = save_finding(db, dataset, draft, gaps, was)
            refresh_cards(db, dataset, [card], before[0])
    return [card]


def _close(store: Store, db: Connection, dataset: str, found: Sequence[OpenFinding], who: str, note: str) -> None:
    if found:
        ids = [one.id for one in found]
        with deciding(store, db, dataset, "recheck", who, note=note) as now:
            now.end(ids, "clear")
        forget_gaps(db, ids)
