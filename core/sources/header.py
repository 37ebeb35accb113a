"""Finding the header among a file's or a sheet's first records."""

import re
from collections import Counter
from collections.abc import Sequence

from ..contract import name_key
from ..errors import SourceError
from .doubts import DoubtError, header_doubt
from .records import Record

HEAD_RECORDS = 200
_MOST_TITLES = 50
_MOST_SUMMARY_LINES = 8
_FIGURE = re.compile(r"[-+−($€£ ]*\d[-+\d.,:/'TZ \u00a0\u202f]*[)%€ ]*")


def filled(record: Record) -> list[str]:
    return [cell for cell in map(str.strip, record.cells) if cell]


def is_figure(cell: str) -> bool:
    """A number or a date: what headers seldom hold, and rows often do."""
    return len(cell) < 64 and bool(_FIGURE.fullmatch(cell.strip()))


def named_in(record: Record, expected: Sequence[str]) -> int:
    return len({name_key(cell) for cell in record.cells} & set(map(name_key, expected))) if expected else 0


def heads_figures(records: Sequence[Record], place: int) -> bool:
    """Whether a record is all words, with figures beneath one of them."""
    cells, below = records[place].cells, records[place + 1 : place + 6]
    if any(map(is_figure, cells)):
        return False
    return any(
        is_figure(under) and cell.strip() for row in below for cell, under in zip(cells, row.cells, strict=False)
    )


def find_header(records: Sequence[Record], expected: Sequence[str]) -> int:
    """The header's place among records that are not blank."""
    guess = _by_layout(records)
    known = [named_in(record, expected) for record in records[:_MOST_TITLES]]
    best = max(range(len(known)), key=known.__getitem__)
    return best if known[best] > known[guess] and (best < guess or known[best] > 1 or _alone(records, best)) else guess


def _alone(records: Sequence[Record], place: int) -> bool:
    """The header of a one-column table, set apart from its title."""
    return records[place].line > records[place - 1].line + 1 and all(len(filled(one)) == 1 for one in records[:place])


def _after_summary(records: Sequence[Record]) -> int | None:
    """A header under lines of another shape that hold values, such as an account's number and balance."""
    for place in range(1, min(len(records) - 1, _MOST_SUMMARY_LINES + 1)):
        record, above, below = records[place], records[:place], records[place + 1 : place + 1 + _MOST_SUMMARY_LINES]
        names, last = len(filled(record)), above[-1]
        is_apart = record.line > last.line + 1 + last.text.count("\n") or len(last.cells) != len(record.cells)
        if names > 1 and is_apart and _is_data(last) and heads_figures(records, place):
            fits = [len(row.cells) == len(record.cells) and len(filled(row)) <= names for row in below]
            if sum(fits) * 2 > len(fits) and all(len(filled(one)) != names for one in above):
                return place
    return None


def _by_layout(records: Sequence[Record]) -> int:
    if (after := _after_summary(records)) is not None:
        return after
    lengths = Counter(len(record.cells) for record in records)
    usual = max(lengths, key=lambda length: (lengths[length] * min(length, 3), length))
    width = max(len(filled(record)) for record in records if len(record.cells) == usual)
    for place, record in enumerate(records[:_MOST_TITLES]):
        if not _is_title(records, place, width):
            return place if place == 0 or not _is_data(record) else _last_words(records, place)
    return 0


def _is_data(record: Record) -> bool:
    figures = [cell for cell in filled(record) if is_figure(cell)]
    return bool(figures) and not _are_labels(figures)


def _last_words(records: Sequence[Record], place: int) -> int:
    """The rows have begun, so the header was among the narrow records above."""
    return next((above for above in reversed(range(place)) if not _is_data(records[above])), 0)


def _is_title(records: Sequence[Record], place: int, width: int) -> bool:
    record, cells = records[place], filled(records[place])
    if place + 1 == len(records) or width == 1:
        return False
    following = records[place + 1]
    set_apart = following.line > record.line + 1 + record.text.count("\n")
    is_remark = cells[0].endswith(":") or (len(cells) < width and cells[0].startswith(("# ", "//")))
    if len(cells) >= width:
        labelled = width == 2 and (is_remark or (set_apart and _is_data(record)))
        return labelled and any(
            heads_figures(records, later) for later in range(place + 1, min(place + 9, len(records)))
        )
    if len(record.cells) > 1 and not record.cells[0].strip() and len(cells) == width - 1:
        return False  # an unnamed index column
    if len(cells) * 2 <= width or len(cells) == 1 or is_remark or _is_data(record):
        return True
    fuller = len(filled(following)) > len(cells) and not _is_data(following)
    return fuller and (set_apart or heads_figures(records, place + 1))


def _are_labels(figures: Sequence[str]) -> bool:
    """Years, days or positions, as across the top of a wide table."""
    if len(set(figures)) < len(figures):
        return False
    periods = all(re.fullmatch(r"(19|20)\d\d", one) for one in figures) or (
        len(figures) > 2 and all(re.fullmatch(r"\d{4}-\d\d(-\d\d)?|\d\d?[/.]\d\d?[/.]\d+", one) for one in figures)
    )
    first = 1 if figures[0] == "1" and len(figures) > 3 else 0
    return periods or (len(figures) > 1 and list(figures) == [str(first + place) for place in range(len(figures))])


def header_at(records: Sequence[Record], line: int, name: str) -> int:
    place = next((place for place, record in enumerate(records) if record.line == line), None)
    if place is None:
        raise SourceError(f"{name} has no header on line {line}: it is blank or past the end. Correct read.header_row.")
    return place


def refuse_headless(records: Sequence[Record], expected: Sequence[str], name: str) -> None:
    """A first row that is taken for names would be lost without a word."""
    header = records[0]
    if named_in(header, expected) or not _is_data(header):
        return
    if len(records) > 1 and any(
        cell.strip()
        and not is_figure(cell)
        and all(is_figure(row.cells[place]) for row in records[1:6] if len(row.cells) > place)
        for place, cell in enumerate(header.cells)
    ):
        return
    value, setting = next(filter(is_figure, filled(header))), f"read: {{header_row: {header.line}}}"
    raise DoubtError(
        f"{name} seems to have no header: line {header.line} holds values, such as {value}. "
        f"If it has none, set read: {{header_row: 0}} in the contract. If those are the names, set {setting}.",
        header_doubt(records),
    )


def missing_header(records: Sequence[Record], expected: Sequence[str]) -> Record:
    """For a file with none: the contract's names in order, and then column_3, column_4 and so on."""
    lengths = Counter(len(record.cells) for record in records)
    width = max(lengths, key=lambda length: (lengths[length], length))
    given = [name for name in expected if not re.fullmatch(r"column_?\d+", name_key(name))]
    taken = set(map(name_key, expected))
    names = [f"column_{place}" for place in range(1, width + 1)]
    return Record(records[0].line - 1, [given.pop(0) if given and name_key(one) not in taken else one for one in names])
