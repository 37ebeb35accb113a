"""What is wrong with a cell, in words that follow its value."""

from ...formatting import counted, listed, number
from .attribution import Culprit
from .cells import plain
from .checks import Band, Dependency, Range, Row

SAID_ABOVE, SAID_BELOW = 1.5, 0.4  # a ratio between them reads better as "well above" or "well below"


def detail(row: Row, culprit: Culprit) -> str:
    """`is 400 times the usual amount for account_type youth (9 to 45)`"""
    check, repair = culprit.check, culprit.repair
    place = check.place(row) or 0
    if check.target != culprit.column:
        return f"does not go with {_cells(row, [name for name in check.columns if name != culprit.column])}"
    peers = f" for {_cells(row, check.inputs)}" if check.inputs else ""
    if isinstance(check, Dependency):
        rows, usual = counted(check.counts[place], "earlier row"), plain(check.usual[place])
        return f"is not the usual {check.target}{peers}, which is {usual} (from {rows})"
    assert isinstance(check, Range)
    band = check.band(row)
    if band is None:
        return brief_detail(culprit)
    value, noun = row[check.target], check.target
    if check.signed and value < 0:  # it was judged by its size
        value, noun, band = -value, f"size of {noun}", Band(*(-end for end in reversed(band)))
    text = f"is {_distance(value, band)} the usual {noun}{peers} ({_span(band)})"
    if repair and repair.shift:
        places = f"{counted(abs(repair.shift), 'place')} {'left' if repair.shift > 0 else 'right'}"
        return f"{text}; with the decimal point {places} it is {plain(repair.value)}, which fits"
    if repair:
        return f"{text}, by the pattern of {counted(check.counts[place], 'row')}"
    return text


def brief_detail(culprit: Culprit) -> str:
    """The same for each of very many rows."""
    others = [name for name in culprit.check.columns if name != culprit.column]
    return f"does not fit its row's {listed(others)}" if others else f"is far from the usual {culprit.column}"


def _cells(row: Row, names: list[str]) -> str:
    return listed([f"{name} {plain(row[name])}" for name in names])


def _distance(value: float, band: Band) -> str:
    ratio = value / band.usual if band.low * band.high > 0 else 0
    if SAID_ABOVE <= ratio < 1e15:
        return f"{number(float(f'{ratio:.2g}'))} times"
    if 1e-15 < ratio <= SAID_BELOW:
        return f"1/{number(float(f'{1 / ratio:.2g}'))} of"
    return "well above" if value > band.usual else "well below"


def _span(band: Band) -> str:
    return " to ".join(dict.fromkeys(map(number, (band.low, band.high))))
