"""The forms that values take. A view is a matrix that says, for each of its bins, which distinct values it holds."""

from __future__ import annotations

import string

import numpy as np
import pyarrow.compute as pc

from ...contract.monitors import MetricName
from ...formatting import counted
from ...profiling.encoding import EncodedColumn
from ...sources.columns import TIMES
from .series import Series

LONGEST = 63  # longer texts share a bin
STRAYS = 0.01  # of the values may lie beyond a limit, and it is still the limit
_ONE = np.uint64(1)
_KINDS = {
    "a digit": string.digits.encode(),
    "a space": b" ",
    "a control character": bytes([*range(32), 127]),
    "an accented or other special character": bytes(range(128, 256)),
    **{f'"{sign}"': sign.encode() for sign in string.punctuation},
}
_INSIDE = _KINDS | {"a small letter": string.ascii_lowercase.encode(), "a capital": string.ascii_uppercase.encode()}
# Digits are one bin, since serial numbers and years move from one to the next.
_AT_AN_END = _KINDS | {letter: (letter + letter.lower()).encode() for letter in string.ascii_uppercase}
_STEPS = {
    **{10.0**-places: f"have at most {counted(places, 'decimal place')}" for places in (6, 5, 4, 3, 2, 1)},
    1.0: "are whole numbers",
    **{step: f"are multiples of {step:,}" for step in (0.05, 0.5, 2, 5, 10, 50, 100, 1000, 10_000)},
}
_TIME_STEPS = {
    1: "fall on a whole second", 60: "fall on a whole minute", 900: "fall on a quarter of an hour",
    3600: "fall on a whole hour", 86400: "fall at midnight",
}  # fmt: skip
_GRID, _TIME_GRID = (np.array(list(steps), float)[:, None] for steps in (_STEPS, _TIME_STEPS))
_OF_TEXTS: tuple[MetricName, ...] = ("at_length", "characters", "opening", "closing")
_WORDS: dict[MetricName, list[str]] = {
    "at_length": [*(f"have {counted(n, 'character')}" for n in range(LONGEST)), f"have {LONGEST} characters or more"],
    "characters": [f"contain {kind}" for kind in _INSIDE],
    "opening": [f"start with {kind}" for kind in _AT_AN_END],
    "closing": [f"end with {kind}" for kind in _AT_AN_END],
    "digits": list(_STEPS.values()),
    "rounding": list(_STEPS.values()),
    "on_the_hour": list(_TIME_STEPS.values()),
    "sign": ["are negative"],
    "extreme": ["equal the batch's smallest", "equal the batch's largest"],
    "longest": ["are as long as the batch's longest"],
}


def _byte_table(kinds: dict[str, bytes]) -> np.ndarray:
    table = np.zeros(256, np.uint64)
    for bit, members in enumerate(kinds.values()):
        table[list(members)] = 1 << bit
    return table


_INSIDE_BITS, _END_BITS = _byte_table(_INSIDE), _byte_table(_AT_AN_END)


def words_for(series: Series) -> str:
    """What the values in a numbered bin do: `start with X`."""
    return _WORDS[series.name][int(series.value or 0)]


def forms(column: EncodedColumn) -> dict[MetricName, np.ndarray]:
    return _of_numbers(column) if column.is_numeric else _of_texts(column)


def lengths(column: EncodedColumn) -> np.ndarray:
    return pc.utf8_length(column.distinct).to_numpy()


def _of_texts(column: EncodedColumn) -> dict[MetricName, np.ndarray]:
    texts, sizes = column.distinct, lengths(column)
    edges = np.frombuffer(texts.buffers()[1], np.int64)[texts.offset : texts.offset + len(texts) + 1]
    data = np.append(np.frombuffer(texts.buffers()[2] or b"", np.uint8)[: edges[-1]], np.uint8(0))
    inside = _INSIDE_BITS[data]
    inside[-1] = 0
    bits = [
        _ONE << np.minimum(sizes, LONGEST).astype(np.uint64),
        np.bitwise_or.reduceat(inside, edges[:-1]),
        _END_BITS[data[edges[:-1]]],
        _END_BITS[data[edges[1:] - 1]],
    ]
    packed = (np.stack(bits, axis=1) * (sizes > 0)[:, None]).astype("<u8").view(np.uint8)
    bins = np.unpackbits(packed, axis=1, bitorder="little").view(bool).reshape(-1, len(bits), 64)
    found = {name: bins[:, at].T for at, name in enumerate(_OF_TEXTS)}
    longest = np.sort(sizes)[int((1 - STRAYS) * len(sizes))] if sizes.max() >= LONGEST else -1
    return found | {"longest": ((sizes == longest) & (sizes >= LONGEST))[None]}


def _of_numbers(column: EncodedColumn) -> dict[MetricName, np.ndarray]:
    values, timed = column.values, column.column.kind in TIMES
    multiples = on_step(values, _TIME_GRID if timed else _GRID) & (values != 0)
    if timed:
        return {"on_the_hour": multiples}
    limits = column.counts.cumsum().searchsorted([STRAYS * column.present, (1 - STRAYS) * column.present])
    ends = (np.arange(len(values)) == limits[:, None]) & (values != 0)
    return {"digits": multiples, "rounding": multiples, "sign": values[None] < 0, "extreme": ends}


def on_step(values: np.ndarray, step: float | np.ndarray, slack: float = 0) -> np.ndarray:
    """Whether each value is a multiple of the step, but for the error of binary floats."""
    steps = values / step
    return np.abs(steps - np.rint(steps)) <= slack + 1e-14 * np.abs(steps)
