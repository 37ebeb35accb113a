"""Copies what the report needs out of the store, at one revision."""

import json

import pyarrow as pa

from ...engine.sql import Connection, connect, literal, registered
from ...store.contracts import current_contract, dataset_zones
from ...store.database import Store, insert, revision
from ...store.layers import Layers
from ...store.state import state_sql

_FROM_STORE = {
    "arrivals": ("SELECT id, dataset, time, rows, role, scanned_at FROM batches", "time"),
    "findings": (
        """SELECT f.dataset, f.time, f.batch, f.card, f.tier, f.type, f.rule, f.severity, f.status, f.count,
            array_to_string(f.columns, ', ') AS column_names, f.cause AS raised_cause, cards.cause
        FROM findings f JOIN cards ON cards.id = f.card WHERE f.status <> 'undone'""",
        "time",
    ),
    "decisions": (
        f"""{state_sql(None)} SELECT d.id, d.dataset, card, verdict, who, decided_at, raised_at, cards.cause
        FROM live_decisions d JOIN cards ON cards.id = card WHERE verdict IN ('accept', 'reject', 'keep')""",
        "decided_at",
    ),
}


def gather(store: Store, con: Connection) -> None:
    """Makes the tables datasets, batches, blanks, findings and decisions. Days are in each dataset's zone."""
    con.execute("""CREATE TABLE datasets (dataset VARCHAR, owner VARCHAR, timezone VARCHAR, load VARCHAR);
        CREATE TABLE layers (id BIGINT, standing VARCHAR, gold BIGINT, quarantine BIGINT, discarded BIGINT);
        CREATE TABLE blanks (id BIGINT, name VARCHAR, missing BIGINT)""")
    with store.session() as db:
        now, contracts = revision(db), {name: current_contract(db, name) for name in dataset_zones(db)}
        copied = {table: db.sql(query).to_arrow_table() for table, (query, _) in _FROM_STORE.items()}
        profiles = db.execute("SELECT batch, profile FROM profiles").fetchall()
    for name, contract in contracts.items():
        facts = (name, ", ".join(contract.owner), contract.timezone, contract.load or "append")
        con.execute(f"INSERT INTO datasets VALUES ({', '.join(map(literal, facts))})")
        with connect(contract.timezone) as work:
            layers = Layers(store, work, name, now)
            counts = layers.counts()
        insert(
            con, "layers", [{"id": one.id, "standing": one.standing} | vars(counts[one.id]) for one in layers.batches]
        )
    blanks = [
        {"id": batch, "name": name, "missing": column["missing"]}
        for batch, profile in profiles
        for name, column in json.loads(profile)["columns"].items()
    ]
    insert(con, "blanks", blanks)
    for table, (_, clock) in _FROM_STORE.items():
        _with_day(con, table, copied[table], clock)
    con.execute("CREATE VIEW batches AS FROM arrivals JOIN layers USING (id)")


def _with_day(con: Connection, table: str, rows: pa.Table, clock: str) -> None:
    with registered(con, rows) as given:
        con.execute(f"""CREATE TABLE {table} AS
            SELECT given.*, timezone(datasets.timezone, timezone('UTC', {clock}))::DATE AS day
            FROM {given} given JOIN datasets USING (dataset)""")
