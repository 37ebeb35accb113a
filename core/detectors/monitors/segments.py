"""Finding the rows that show a change, and naming the segment that they are confined to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...engine.sql import ident, literal, literals
from ...formatting import listed
from ...profiling.encoding import EncodedColumn
from ...sources.columns import NUMBERS
from .forms import forms
from .measuring import Table, placeholder_codes, row_prints
from .profile import LONGEST_TEXT
from .series import Series
from .wording import LONGEST_QUOTE

CONFINED, FEWEST_CONFINED = 0.9, 8  # the share of the rows that a segment must hold, and their number
WIDEST_SEGMENT = 0.7  # of the batch; a wider one would hold them anyway


def rows_with(column: EncodedColumn, chosen: np.ndarray) -> np.ndarray:
    """From a truth for each distinct value."""
    return np.append(chosen, False)[column.codes]


def codes_of(column: EncodedColumn, texts: Sequence[str | None]) -> list[int]:
    """Among the common values."""
    return [code for code in column.commonest[:500].tolist() if column.text(code)[:LONGEST_TEXT] in texts]


def rows_in(table: Table, series: Series) -> np.ndarray | None:
    """The sample's rows that are in a series' bin or segment; None where it is no matter of single rows."""
    if series.column is None:
        return None
    column, name = table.columns[series.column], series.name
    if name in ("missing", "missing_alone"):
        return column.codes < 0
    if series.view.numbered:
        return rows_with(column, forms(column)[name][int(series.value or 0)])
    if name in ("below", "above"):
        return (np.less if name == "below" else np.greater)(table.numbers(column.name), float(series.value or 0))
    if name in ("share", "segment_level"):
        holder = table.columns[series.by or column.name]
        return np.isin(holder.codes, codes_of(holder, [series.value]))
    if name in ("placeholder", "commonest"):
        return np.isin(column.codes, placeholder_codes(column) if name == "placeholder" else column.commonest[:1])
    if name == "runs":
        same = (column.codes[1:] == column.codes[:-1]) & (column.codes[1:] >= 0)
        return np.append(same, False) | np.append(False, same)
    if name == "twins":
        prints = row_prints(table)[list(table.columns).index(column.name)]
        _, places, counts = np.unique(prints, return_inverse=True, return_counts=True)
        return counts[places] > 1
    return None


def equals(column: EncodedColumn, codes: Sequence[int]) -> str:
    """SQL for the rows that hold one of these values."""
    texts = [column.text(code) for code in codes]
    if column.is_numeric:
        plain = "DOUBLE" if column.column.kind in NUMBERS else "TIMESTAMP"
        return f"{ident(column.name)}::{plain} IN ({', '.join(f'{literal(text)}::{plain}' for text in texts)})"
    return f"{ident(column.name)}::VARCHAR IN ({literals(texts)})"


def described(column: EncodedColumn, codes: Sequence[int]) -> tuple[str, dict[str, Any]]:
    """The end of a title, and the evidence for the card."""
    value = listed([column.text(code)[:LONGEST_QUOTE] for code in sorted(codes)], 5, "or")
    return f", only where {column.name} = {value}", {"segment": {"column": column.name, "value": value}}


def segment_of(table: Table, rows: np.ndarray | None, apart_from: Sequence[str]) -> tuple[str, dict[str, Any]]:
    """The smallest segment that holds nearly all these rows, if one does."""
    found = []
    for by in table.dividers if rows is not None else ():
        assert rows is not None
        inside = np.bincount(by.codes[rows & (by.codes >= 0)], minlength=len(by.counts))
        code = int(inside.argmax())
        confined = inside[code] >= max(FEWEST_CONFINED, CONFINED * rows.sum())
        if by.name not in apart_from and confined and by.counts[code] <= WIDEST_SEGMENT * len(rows):
            found.append((by.counts[code], by.name, code))
    if not found:
        return "", {}
    _, name, code = min(found)
    return described(table.columns[name], [code])
