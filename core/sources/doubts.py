"""Questions that a file leaves open, each with the `read:` setting that answers it."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..errors import SourceError
from ..formatting import listed
from .columns import Column
from .records import Record

Answer = str | bool | int
_ENCODINGS = {
    "cp1252": "Western European (Windows)",
    "cp1250": "Central European (Windows)",
    "cp1251": "Cyrillic (Windows)",
    "utf-16": "Unicode text (UTF-16)",
    "cp932": "Japanese (Shift JIS)",
    "gb18030": "Chinese (GB)",
    "mac-roman": "Western European (Mac)",
}
_OF_VALUES: dict[str, tuple[str, dict[Answer, str]]] = {
    "decimal": (
        "Which sign is the decimal mark in {}?",
        {".": "A point, as in 1,250.50", ",": "A comma, as in 1.250,50"},
    ),
    "day_first": (
        "Does the day or the month come first in {}?",
        {True: "The day: 03/04 is 3 April", False: "The month: 03/04 is 4 March"},
    ),
}
_ROWS_OFFERED = 8


@dataclass(frozen=True)
class Doubt:
    setting: str  # a key of the contract's `read:` section
    question: str
    choices: tuple[tuple[Answer, str], ...]  # each value of the setting, with its label
    assumed: Answer | None = None  # the choice that was taken, if any was


class DoubtError(SourceError):
    """A source cannot be read until a question is answered."""

    def __init__(self, message: str, doubt: Doubt) -> None:
        super().__init__(message)
        self.doubt = doubt

    def __reduce__(self) -> tuple[type, tuple[str, Doubt]]:
        return type(self), (str(self), self.doubt)


def encoding_doubt() -> Doubt:
    return Doubt("encoding", "In which encoding was the file saved?", tuple(_ENCODINGS.items()))


def sheet_doubt(sheets: Sequence[str], assumed: str | None = None) -> Doubt:
    return Doubt("sheet", "Which sheet holds the table?", tuple((sheet, sheet) for sheet in sheets), assumed)


def header_doubt(records: Sequence[Record], assumed: int | None = None) -> Doubt:
    """`records` are the file's first, and `assumed` is a line."""
    offered = [one for place, one in enumerate(records) if place < _ROWS_OFFERED or one.line == assumed]
    rows = [(one.line, f"Row {one.line}: {one.summary}") for one in offered]
    return Doubt("header_row", "Which row holds the column names?", (*rows, (0, "None: every row is data")), assumed)


def value_doubt(setting: str, names: Sequence[str]) -> Doubt:
    question, choices = _OF_VALUES[setting]
    return Doubt(setting, question.format(listed(names)), tuple(choices.items()))


def column_doubts(columns: Sequence[Column]) -> list[Doubt]:
    """The questions that left columns as text."""
    asking = {key: [one.name for one in columns if one.convention.get("asks") == key] for key in _OF_VALUES}
    return [value_doubt(setting, names) for setting, names in asking.items() if names]
