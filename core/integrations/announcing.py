"""A scan, and then word of it to the outside. What is to be said is stored with the batch, and sent afterwards."""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from pathlib import Path
from urllib.parse import urlsplit

from ..engine.spark.storage import is_uri
from ..engine.sql import Connection
from ..errors import WinnowError, log
from ..model.results import ScanResult
from ..pipeline.scan import Progress, ScanRequest, scan
from ..review.recheck import release_orphans
from ..review.reconciliation import reconcile
from ..store.batches import load_batches
from ..store.contracts import current_contract
from ..store.database import Store
from ..store.outbox import queue_alerts
from ..store.reference_copies import server_references

NEWS_DAYS = 4  # a long weekend, caught up on in one scan, is news. More days than this are a backfill


def scan_and_announce(
    store: Store,
    request: ScanRequest,
    who: str,
    progress: Progress | None = None,
    origin: tuple[str, str] | None = None,
    all_news: bool = False,
    backfill: bool = False,
    publishing: bool = True,
) -> list[ScanResult]:
    """`origin` is the source's name in OpenLineage.

    A backfill sends only its recent batches' alerts. With `all_news` several days are none, and with `backfill` even
    a single one is. Without `publishing`, the caller publishes gold and sends what is pending.
    """
    started, several = datetime.now(UTC), False
    origin = origin or _origin_of(request.source)
    if request.contract and server_references(request.contract):
        with store.explained():
            store.folder.mkdir(parents=True, exist_ok=True)  # so that a first scan keeps a copy of their values too

    def note_progress(results: Sequence[ScanResult], total: int) -> None:
        nonlocal started, several
        started, several = datetime.now(UTC), backfill or (total > 1 and not all_news)
        if progress:
            progress(results, total)

    def on_commit(db: Connection, result: ScanResult) -> None:
        if request.on_commit:
            request.on_commit(db, result)
        is_recent = result.batch_time >= datetime.now(UTC) - timedelta(days=NEWS_DAYS + 1)
        if not several or (is_recent and not store.is_muted):
            queue_alerts(db, result.cards)
        if os.environ.get("OPENLINEAGE_URL"):
            from .lineage import queue_run

            queue_run(db, result, origin, started)

    results = scan(store, replace(request, on_commit=on_commit), who, note_progress)
    changed = [result for result in results if result.outcome != "unchanged"]
    if several and not backfill and changed and _catches_up(store, changed):
        with store.transaction() as db:
            queue_alerts(db, [card for result in changed for card in result.cards])
    if results:
        results[-1] = _followed_up(store, results[-1], who, bool(changed), publishing)
    if publishing:
        send_pending(store)
    return results


def _origin_of(source: object) -> tuple[str, str] | None:
    if is_uri(source):
        uri = urlsplit(source)
        return f"{uri.scheme}://{uri.hostname}" if uri.hostname else uri.scheme, uri.path
    return ("file", str(Path(source).absolute())) if isinstance(source, str | os.PathLike) else None


def _followed_up(store: Store, last: ScanResult, who: str, changed: bool, publishing: bool) -> ScanResult:
    """Sees to all that depends on the dataset's gold. The result gains the cards of its reconciliations."""
    if changed:
        release_orphans(store, last.dataset, who)
    # Even with no new rows, since the other side may have been mended meanwhile.
    differing = reconcile(store, last.dataset, who, scanned=True).get(last.dataset, [])
    with store.session() as db:
        published = publishing and changed and current_contract(db, last.dataset).publish
    if published:
        from .publishing import publish

        if error := publish(store, last.dataset).error:
            log.warning(error)
    return replace(last, cards=sorted({*last.cards, *differing}))


def _catches_up(store: Store, changed: Sequence[ScanResult]) -> bool:
    """A few new days after those that the dataset had are news, however old they are."""
    days, first = {one.batch_time for one in changed if one.outcome == "stored"}, min(one.batch for one in changed)
    if len(days) <= 1 or len(days) > NEWS_DAYS:
        return len(days) <= 1
    with store.session() as db:
        earlier = [one.age[0] for one in load_batches(db, changed[0].dataset) if one.id < first]
    return bool(earlier) and max(earlier) < max(days)


def send_pending(store: Store, now: datetime | None = None) -> None:
    """It never fails: what cannot be sent waits in the store."""
    from .alerts.routes import has_addresses, has_brokers

    if not store.file.exists() or store.is_muted:
        return
    try:
        if has_addresses() or has_brokers():
            from .alerts.sending import send_alerts

            send_alerts(store, now or datetime.now(UTC))
        if os.environ.get("OPENLINEAGE_URL"):
            from .lineage import send_runs

            send_runs(store)
    except Exception as error:  # another library's words may hold an address
        cause = error if isinstance(error, WinnowError) else f"Unexpected {type(error).__name__}."
        log.warning(f"Could not send what is pending. {cause} The next scan or monitor tries again.")
