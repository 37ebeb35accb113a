"""The report's files, and the Power Query text that loads them."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from ...engine.sql import connect
from ...errors import WinnowError
from ...store.database import Store
from ...writers import write_table
from .gathering import gather
from .tables import TABLES

_M_TYPES = {"VARCHAR": "type text", "DATE": "type date", "DOUBLE": "type number"}
_M_READERS = {
    "parquet": 'Parquet.Document(File.Contents(Folder & "/" & name & ".parquet"))',
    "csv": 'Table.PromoteHeaders(Csv.Document(File.Contents(Folder & "/" & name & ".csv"), '
    '[Delimiter = ",", Encoding = 65001, QuoteStyle = QuoteStyle.Csv]))',
}


def write_report(store: Store, folder: Path, file_format: str) -> dict[str, int]:
    if file_format not in _M_READERS:
        raise WinnowError(f"'{file_format}' is not a format of the report. Choose parquet or csv.")
    if not store.file.exists():
        raise WinnowError(f"{store.folder} has no datasets to report on. Scan a file first, or check the path.")
    with connect() as con:
        gather(store, con)
        columns = {name: con.execute(f"DESCRIBE {query}").fetchall() for name, query in TABLES.items()}
        try:
            folder.mkdir(parents=True, exist_ok=True)
            (folder / "winnow.pq").write_text(power_query(folder.resolve(), file_format, columns), encoding="utf-8")
        except OSError as error:
            raise WinnowError(f"Cannot write in {folder}: {error.strerror}. Choose another folder.") from None
        return {name: write_table(con, query, folder / f"{name}.{file_format}") for name, query in TABLES.items()}


def power_query(folder: Path, file_format: str, columns: Mapping[str, Sequence[Sequence[str]]]) -> str:
    """One query whose value is a record of the tables. The culture is fixed, so that 1.5 is never read as 15."""

    def loaded(table: str) -> str:
        types = ", ".join(f'{{"{name}", {_M_TYPES.get(kind, "Int64.Type")}}}' for name, kind, *_ in columns[table])
        return f'        {table} = Load("{table}", {{{types}}})'

    text = str(folder).replace("#(", "#(#)(").replace('"', '""').replace("\n", "#(lf)")
    tables = ",\n".join(map(loaded, columns))
    return f"""// Paste this into a blank query's Advanced Editor. Then make a query of each table.
let
    Folder = "{text}",
    Read = (name as text) as table => {_M_READERS[file_format]},
    Load = (name as text, types as list) as table => Table.TransformColumnTypes(Read(name), types, "en-US"),
    Tables = [
{tables}
    ]
in
    Tables
"""
