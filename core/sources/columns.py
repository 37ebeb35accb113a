"""How one column of one batch is read."""

from dataclasses import dataclass, field
from typing import Literal, cast

Kind = Literal["text", "integer", "decimal", "float", "boolean", "date", "timestamp"]
NUMBERS = ("integer", "decimal", "float")
TIMES = ("date", "timestamp")
# What a source itself says of a column that it hands over as VARCHAR.
Trait = Literal[
    "text",  # strings, in a format that has numbers and times of its own
    "text_or_time",  # strings, in a format that writes its times as strings
    "number",  # numbers, which no type of DuckDB's may hold
    "duration",
    "since_1904",  # cells of a workbook that counts its days from 1904
    "error_cells",  # some of its cells in a workbook are errors, such as #DIV/0!
    "semicolons",  # its file has them between fields, which usually goes with decimal commas
]
Traits = dict[str, tuple[Trait, ...]]  # by raw column
Convention = dict[str, str | bool | list[str]]


@dataclass(frozen=True)
class Column:
    """Plain data, stored with the batch, so that its rows always read the same way."""

    name: str  # in the contract's spelling, else the dataset's earlier one, else the source's
    source: str  # the raw column
    source_type: str  # its DuckDB type: VARCHAR for every column of a text file
    kind: Kind
    sql_type: str  # the DuckDB type that holds its values exactly
    declared: bool = False  # the contract states or implies the kind; otherwise it was inferred
    convention: Convention = field(default_factory=dict)  # such as its decimal mark


def traits_of(column: Column) -> tuple[Trait, ...]:
    return tuple(cast(list[Trait], column.convention.get("traits", [])))
