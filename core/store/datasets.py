"""A dataset's rows in every table of the store, for renaming and deleting it."""

from collections.abc import Callable

from ..engine.sql import Connection, ident, literal, scalar

# A table belongs to a dataset by the first of these columns that it has.
_LINKS = {"dataset": None, "batch": "batches", "card": "cards", "decision": "decisions", "finding": "findings"}
_NUMBERED = ("batches", "cards", "findings", "decisions")


def _tables_with(db: Connection, column: str) -> list[str]:
    query = f"""SELECT table_name FROM duckdb_columns() JOIN duckdb_tables() USING (database_name, table_name)
        WHERE database_name = current_database() AND column_name = '{column}' ORDER BY 1"""
    return [ident(table) for (table,) in db.execute(query).fetchall()]


def rename_rows(db: Connection, old: str, new: str) -> None:
    for table in _tables_with(db, "dataset"):
        db.execute(f"UPDATE {table} SET dataset = {literal(new)} WHERE dataset = {literal(old)}")


def rewrite_contracts(db: Connection, rewritten: Callable[[str, str], str]) -> list[str]:
    """Gives every version of every contract the text `rewritten(dataset, text)`. Returns the datasets that changed."""
    changed = []
    for dataset, text in db.execute("SELECT DISTINCT dataset, text FROM contracts ORDER BY 1").fetchall():
        if (new := rewritten(dataset, text)) != text:
            db.execute("UPDATE contracts SET text = ? WHERE dataset = ? AND text = ?", [new, dataset, text])
            changed.append(dataset)
    return list(dict.fromkeys(changed))


def count_of(db: Connection, table: str, dataset: str) -> int:
    return scalar(db, f"SELECT count(*) FROM {table} WHERE dataset = {literal(dataset)}")


def delete_rows(db: Connection, dataset: str) -> None:
    ours, own = f"dataset = {literal(dataset)}", _tables_with(db, "dataset")
    for table in _NUMBERED:
        db.execute(f"INSERT INTO retired_ids SELECT '{table}', max(id) FROM {table} WHERE {ours} HAVING count(*) > 0")
    for column, parent in _LINKS.items():
        for table in (one for one in _tables_with(db, column) if parent and one not in own):
            db.execute(f"DELETE FROM {table} WHERE {column} IN (SELECT id FROM {parent} WHERE {ours})")
    for table in own:
        db.execute(f"DELETE FROM {table} WHERE {ours}")
