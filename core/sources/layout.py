"""A grid's first records, as titles, a header and rows."""

from collections.abc import Sequence
from dataclasses import dataclass

from ..contract import ReadSettings
from ..formatting import counted
from .doubts import Doubt, header_doubt
from .header import find_header, header_at, missing_header, refuse_headless
from .headings import stacked_header
from .records import Record


@dataclass(frozen=True)
class Layout:
    records: Sequence[Record]  # the first that are not blank
    header: Record  # on its last line, if it has several
    first: int  # the header's place among the records
    start: int  # the place of the first row

    @property
    def titles(self) -> Sequence[Record]:
        return self.records[: self.first]

    @property
    def body(self) -> Sequence[Record]:
        return self.records[self.start :]

    @property
    def doubt(self) -> Doubt:
        return header_doubt(self.records, self.header.line if self.start else 0)

    def notes(self, unit: str) -> list[str]:
        notes = []
        if self.titles:
            notes.append(f"Skipped {counted(self.first, unit)} above the header, starting: {self.titles[0].summary}")
        if self.start - self.first > 1:
            notes.append(f"Joined {counted(self.start - self.first, unit)} of headings into the columns' names.")
        return notes

    def refuse_headless(self, read: ReadSettings, expected: Sequence[str], name: str) -> None:
        if read.header_row is None:
            refuse_headless([self.header, *self.body], expected, name)


def find_layout(records: Sequence[Record], read: ReadSettings, expected: Sequence[str], name: str) -> Layout:
    if read.header_row == 0:
        return Layout(records, missing_header(records, expected), 0, 0)
    if read.header_row:
        place = header_at(records, read.header_row, name)
        return Layout(records, records[place], place, place + 1)
    first, last, names = stacked_header(records, find_header(records, expected), expected)
    return Layout(records, records[last]._replace(cells=names), first, last + 1)
