"""Naming the rows that a fault is confined to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...engine.sql import ident, literal, literals
from ...formatting import listed
from ...sources.columns import NUMBERS, TIMES
from .context import MonitorContext
from .sample import Cells


def shown(case: MonitorContext, name: str, value: str) -> str:
    return "one value" if name in case.batch.contract.sensitive else value[:40] or "blank"


def equals(cells: Cells, codes: Sequence[int]) -> str:
    """SQL for the rows that hold one of these values."""
    column, texts = cells.column, [cells.text(code) for code in codes]
    if column.kind in NUMBERS + TIMES:
        plain = "DOUBLE" if column.kind in NUMBERS else "TIMESTAMP"
        return f"{ident(column.name)}::{plain} IN ({', '.join(f'{literal(text)}::{plain}' for text in texts)})"
    return f"{ident(column.name)}::VARCHAR IN ({literals(texts)})"


def described(cells: Cells, codes: Sequence[int]) -> tuple[str, dict[str, Any]]:
    """The end of a title, and the evidence for the card."""
    value = listed([cells.text(code)[:40] for code in codes], 3, "or")
    return f", only where {cells.column.name} = {value}", {"segment": {"column": cells.column.name, "value": value}}


def segment_of(case: MonitorContext, rows: np.ndarray, apart_from: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The smallest segment that holds nearly all these rows, if one does and is not most of the batch anyway."""
    found = []
    for name in case.open_columns(among=case.profile["segments"]):
        cells = case.sample[name]
        inside = np.bincount(cells.codes[rows & (cells.codes >= 0)], minlength=len(cells.values))
        code = int(inside.argmax())
        if (
            name not in apart_from
            and inside[code] >= max(8, 0.9 * rows.sum())
            and cells.counts[code] <= 0.7 * len(rows)
        ):
            found.append((cells.counts[code], name, code))
    if not found:
        return "", {}
    _, name, code = min(found)
    return described(case.sample[name], [code])
