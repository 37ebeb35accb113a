"""Which cards are to be told. This runs whether or not a route is set, since another process may have one."""

from collections.abc import Collection

from ...engine.sql import Connection
from ...store.database import Store, among

_UNTOLD = "SELECT id FROM cards WHERE status = 'open' AND severity <> 'low' AND id NOT IN (SELECT card FROM alerts)"


def queue_alerts(db: Connection, cards: Collection[int]) -> None:
    """Call it in the transaction that raises them."""
    if cards:
        db.execute(f"INSERT INTO alerts (card) {_UNTOLD} AND {among('id', cards)}")


def queue_unscanned(store: Store) -> None:
    """The cards that came from no scan: overdue batches, and rows that still fail after a decision."""
    query = f"{_UNTOLD} AND id IN (SELECT card FROM findings WHERE revision NOT IN (SELECT revision FROM batches))"
    with store.session() as db:
        if cards := [card for (card,) in db.execute(query).fetchall()]:
            with store.transaction() as db:
                queue_alerts(db, cards)
