"""Copies what the report needs out of the store, at one revision."""

from ...engine.sql import Connection, connect, registered
from ...store.contracts import current_contracts
from ...store.database import Store, insert, revision
from ...store.layers import Layers
from ...store.report_facts import report_facts

_CLOCKS = {"arrivals": "time", "findings": "time", "decisions": "decided_at"}  # the column that gives a row its day


def gather(store: Store, con: Connection) -> None:
    """Makes the tables datasets, batches, blanks, findings and decisions. Days are in each dataset's zone."""
    con.execute("""CREATE TABLE datasets (dataset VARCHAR, owner VARCHAR, timezone VARCHAR, load VARCHAR);
        CREATE TABLE layers (id BIGINT, standing VARCHAR, gold BIGINT, quarantine BIGINT, discarded BIGINT)""")
    with store.session() as db:
        now, contracts, facts = revision(db), current_contracts(db), report_facts(db)
    for name, contract in contracts.items():
        settings = {
            "owner": ", ".join(contract.owner),
            "timezone": contract.timezone,
            "load": contract.load or "append",
        }
        insert(con, "datasets", [{"dataset": name} | settings])
        with connect(contract.timezone) as work:
            layers = Layers(store, work, name, now)
            counts = layers.counts()
        insert(
            con, "layers", [{"id": one.id, "standing": one.standing} | vars(counts[one.id]) for one in layers.batches]
        )
    for table, rows in facts.items():
        with registered(con, rows) as given:
            query = f"FROM {given}"
            if clock := _CLOCKS.get(table):
                query = f"""SELECT given.*, timezone(datasets.timezone, timezone('UTC', {clock}))::DATE AS day
                    FROM {given} given JOIN datasets USING (dataset)"""
            con.execute(f"CREATE TABLE {table} AS {query}")
    con.execute("CREATE VIEW batches AS FROM arrivals JOIN layers USING (id)")
