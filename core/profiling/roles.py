"""The part that a column plays: from the contract, then from its values, and last from its name."""

from __future__ import annotations

import re

import numpy as np

from ..contract import ColumnRole, Contract, name_key
from ..sources import TIMES
from .encoding import EncodedColumn
from .names import named_as_clock, named_as_identifier, named_as_period, named_as_total

MOST = 0.9  # of a column's values decide what it is; the rest may be mistakes
MOSTLY_NUMBERS = 0.6  # of a text column, for it to be a measure that is badly written
MOST_CATEGORIES = 100
ROWS_FOR_A_CATEGORY = 3  # on average
ALL_DIFFERENT = 0.98
LONG_CODE = 1e8  # numbers this long, and all of one length, are account or phone numbers
FEWEST_VALUES = 20  # to tell anything from how numbers are spread
LOOKED_AT = 200  # distinct texts

_NUMBER = re.compile(r"[-+(]?[$€£]?(0|[1-9][\d,]*)(\.\d+)?\)?%?|\.\d+")
_CLOCK = re.compile(r"\d{1,2}:\d\d(:\d\d(\.\d+)?)? ?([ap]\.?m\.?)?", re.IGNORECASE)
_DATE = re.compile(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}([ T].*)?")
_CODE = re.compile(r"\S*[\d@]\S*|[A-Z]{1,8}([-._][A-Z]+)?|[\dA-Z]{2,4} [\dA-Z]{3,4}|[-+() \d]+")
COUNTS_UP = 0.95  # of the steps from row to row, for serial numbers
FEWEST_HOURS, MORNING = 4, 600  # that clock times are spread over; and that their median lies after, as HHMM
SHORTEST_CODE = 4  # digits


def role_of(column: EncodedColumn, contract: Contract) -> ColumnRole:
    """From the values of a typed sample. Only `layout` can tell a counter, since that takes several batches."""
    if stated := stated_role(column, contract):
        return stated
    kind = column.column.kind
    if kind in TIMES:
        return "time"
    if kind == "boolean":
        return "category"
    return _of_numbers(column) if column.is_numeric else _of_texts(column)


def stated_role(column: EncodedColumn, contract: Contract) -> ColumnRole | None:
    rules = contract.columns.get(column.name)
    if rules and rules.role:
        return rules.role
    if column.column.kind in TIMES:
        return None
    if rules and (rules.allowed or rules.standard):
        return "category"
    in_key = name_key(column.name) in map(name_key, contract.key)
    return "identifier" if in_key or (rules and (rules.unique or rules.references)) else None


def _of_numbers(column: EncodedColumn) -> ColumnRole:
    if not column.present or column.step != 1:
        return "measure"
    values, counts = column.values, column.counts
    if _is_clock(column):
        return "time_of_day"
    if _is_calendar_day(values, counts):
        return "time"
    if len(values) >= FEWEST_VALUES and not named_as_total(column.name):
        low, high = values[np.searchsorted(counts.cumsum(), np.array([0.01, 0.99]) * column.present)]
        if _is_serial(column, high - low) or (low >= LONG_CODE and len(f"{low:.0f}") == len(f"{high:.0f}")):
            return "identifier"
    if named_as_identifier(column.name):
        return "identifier"
    if named_as_period(column.name):
        return "time_of_day" if named_as_clock(column.name) else "time"
    return "measure"


def _is_serial(column: EncodedColumn, span: float) -> bool:
    """Each number comes once, and they count up or leave few gaps, which chance would not do."""
    if len(column.values) < ALL_DIFFERENT * column.present:
        return False
    return bool(span < 2 * len(column.values) or np.mean(np.diff(column.codes[column.codes >= 0]) > 0) > COUNTS_UP)


def _is_clock(column: EncodedColumn) -> bool:
    """HHMM: the last two digits take many values, yet never 60 to 99, as two in five amounts would."""
    values = column.values[column.values >= 100]
    minutes = values % 100
    if not len(values) or column.values[0] < 0:
        return False
    fitting = np.mean((minutes < 60) & (values <= 2400))
    spread = len(np.unique(values // 100)) >= FEWEST_HOURS and len(np.unique(minutes)) >= FEWEST_VALUES / 2
    shown = len(values) >= FEWEST_VALUES and spread
    return bool(fitting >= ALL_DIFFERENT and (shown or (named_as_clock(column.name) and np.median(values) >= MORNING)))


def _is_calendar_day(values: np.ndarray, counts: np.ndarray) -> bool:
    """YYYYMMDD."""
    month, day = values // 100 % 100, values % 100
    fits = (values > 19000000) & (values < 21000000) & (month >= 1) & (month <= 12) & (day >= 1) & (day <= 31)
    return bool(counts @ fits >= ALL_DIFFERENT * counts.sum())


def _of_texts(column: EncodedColumn) -> ColumnRole:
    if not column.present:
        return "text"
    texts, named = _some_texts(column), named_as_identifier(column.name)
    if _share(_CLOCK, texts) >= MOST:
        return "time_of_day"
    if not named and _share(_NUMBER, texts) >= MOSTLY_NUMBERS and not _one_length(texts):
        return "measure"
    if len(column.counts) <= min(MOST_CATEGORIES, column.present / ROWS_FOR_A_CATEGORY):
        return "category"
    return "identifier" if _share(_CODE, texts) >= MOST else "text"


def holds_dates(column: EncodedColumn) -> bool:
    """Of a column of texts."""
    return bool(column.present) and _share(_DATE, _some_texts(column)) >= MOST


def _some_texts(column: EncodedColumn) -> list[str]:
    return column.values[column.commonest[:: 1 + len(column.counts) // LOOKED_AT]].tolist()


def _share(pattern: re.Pattern[str], texts: list[str]) -> float:
    return sum(pattern.fullmatch(text) is not None for text in texts) / len(texts)


def _one_length(texts: list[str]) -> bool:
    """As postcodes are, and amounts are not."""
    lengths = np.bincount([len(text) for text in texts if text.isdigit()], minlength=1)
    return bool(lengths.argmax() >= SHORTEST_CODE and lengths.max() >= MOSTLY_NUMBERS * len(texts))
