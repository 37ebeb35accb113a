"""Tables for people. Rich's own take fifteen times as long, which a listing of many rows cannot afford."""

import os
import shutil
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from itertools import zip_longest
from typing import Any

import click

from .output import shown

GAP = "   "
PIPED_WIDTH = 160
SHORT, NARROW = 16, 8  # a short column, such as a time, is kept whole until the longer ones have become narrow
_BOLD, _ALARM = {"bold": True}, {"bold": True, "fg": "red"}
_STYLES: dict[str, dict[str, Any]] = {
    "critical": _ALARM,
    "blocked": _ALARM,
    "high": {"fg": "yellow"},
    "ok": {"fg": "green"},
}


def print_table(headings: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    listed = list(rows)
    texts = [[shown(cell) for cell in row] for row in listed]
    room = shutil.get_terminal_size().columns if sys.stdout.isatty() else PIPED_WIDTH
    gaps = len(GAP) * (len(headings) - 1)
    widths = _fitted([max(map(_width, column)) for column in zip(headings, *texts, strict=True)], room - gaps)
    numeric = [any(isinstance(row[place], int) for row in listed) for place in range(len(headings))]

    def lines(row: Sequence[str], styles: Sequence[dict[str, Any] | None]) -> Iterator[str]:
        for line in zip_longest(*map(_wrapped, row, widths), fillvalue=""):
            yield GAP.join(map(_padded, line, widths, numeric, styles)).rstrip()

    table = [*lines(headings, [_BOLD] * len(headings)), "─" * (sum(widths) + gaps)]
    table += [line for row in texts for line in lines(row, [*map(_STYLES.get, row)])]
    click.echo("\n".join(table), color=False if os.environ.get("NO_COLOR") else None)


def _fitted(widths: list[int], room: int) -> list[int]:
    """The widest columns give way first."""
    widths = [min(width, max(room, SHORT + 1)) for width in widths]
    long = [place for place, width in enumerate(widths) if width > SHORT]
    for places, least in ((long, NARROW), (range(len(widths)), 2)):
        while places and sum(widths) > room and widths[widest := max(places, key=widths.__getitem__)] > least:
            widths[widest] -= 1
    return widths


def _width(text: str) -> int:
    """On a terminal, where a Chinese character takes two places."""
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _wrapped(text: str, width: int) -> list[str]:
    if _width(text) <= width:
        return [text]
    from rich.cells import chop_cells

    return [part for line in textwrap.wrap(text, width, break_on_hyphens=False) for part in chop_cells(line, width)]


def _padded(text: str, width: int, to_right: bool, style: dict[str, Any] | None) -> str:
    filler, text = " " * (width - _width(text)), click.style(text, **style) if style and text else text
    return filler + text if to_right else text + filler
