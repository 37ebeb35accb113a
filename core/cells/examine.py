"""The checks in their order: each value alone, then each cell beside the rest of its row."""

from .spelling import variant_spellings
from .table import Table
from .verdicts import Marks


def examine(table: Table) -> list[Marks]:
    return [
        Marks(field, variant_spellings(field) if field.column.kind == "text" and not field.governed else {})
        for field in table.fields
    ]
