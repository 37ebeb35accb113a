"""Which cards are to be told."""

from ...store.database import Store
from ...store.outbox import queue_alerts, unscanned_cards


def queue_unscanned(store: Store) -> None:
    with store.session() as db:
        if cards := unscanned_cards(db):
            with store.transaction() as db:
                queue_alerts(db, cards)
