"""What the monitors add to a column's profile: the properties that faults change."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from datetime import datetime, timedelta

import numpy as np

from ...sources.columns import NUMBERS, TIMES
from .profile import LONGEST_TEXT, QUANTILES, Profile, short
from .sample import Cells

_WORDS = "unknown unk n/a na null none nil nan missing undefined default tbd tbc test xxx ? - -- . 0 #n/a (blank)"
PLACEHOLDER_TEXTS = frozenset([*_WORDS.split(), "", "not available", "not set", "not specified"])
PLACEHOLDER_NUMBERS = [0, -1, -9, -99, *(sign * (10**digits - 1) for digits in range(3, 11) for sign in (1, -1))]
PLACEHOLDER_DAYS = np.array(["0001-01-01", "1899-12-30", "1900-01-01", "1970-01-01", "9999-12-31"], "datetime64[D]")
_CLOCK_FORMATS = "%Y %y %m %d %H %j %V %U %W %u %w %A %a %B %b %Y%m %Y-%m %Y%m%d %Y-%m-%d %G-W%V"
_IDENTIFIER = re.compile(r"(?i:(^|[\W_])(id|key|code|no|nr|num|number|zip|sku))$|[a-z](ID|Id|No|Code|Key)$")


def traits(cells: Cells, time: datetime, origin: float) -> Profile:
    """`origin` is the moment, in seconds, from which the batch's times are counted."""
    if not cells.present:
        return {}
    kind = cells.column.kind
    found: Profile = {"placeholders": {cells.text(c): _share(cells, [c]) for c in placeholder_codes(cells)}}
    if kind in NUMBERS:
        found |= size_of(cells.numbers) | {"grain": grain(cells.values)}
    elif kind in TIMES:
        hours = (np.quantile(cells.numbers[cells.codes >= 0], QUANTILES) - origin) / 3600
        found["hours"] = [round(float(hour), 2) for hour in hours]
    elif kind == "text":
        found |= _spelling(cells)
    top = cells.commonest[0]
    if cells.counts[top] >= 0.8 * cells.present and cells.text(top).casefold() in _clock_parts(time):
        found["clock"] = True
    return found


def _share(cells: Cells, chosen: Sequence[int] | Sequence[bool]) -> float:
    return short(cells.counts[list(chosen)].sum() / cells.present, 4)


def placeholder_codes(cells: Cells) -> list[int]:
    if cells.column.kind in NUMBERS:
        return np.flatnonzero(np.isin(cells.values, PLACEHOLDER_NUMBERS)).tolist()
    if cells.column.kind in TIMES:
        return np.flatnonzero(np.isin(cells.values // 86400, PLACEHOLDER_DAYS.astype(int))).tolist()
    return [code for code, text in enumerate(cells.values) if text[:20].lower() in PLACEHOLDER_TEXTS][:10]


def log_sizes(numbers: np.ndarray) -> np.ndarray:
    """NaN for a missing value or a zero."""
    return np.log(np.where(numbers == 0, np.nan, np.abs(numbers)))


def trimmed_mean(values: np.ndarray) -> float:
    """Without the tenth at each end: a few values near zero would sway a mean of logarithms."""
    cut = len(values) // 10
    return float(np.sort(values)[cut : len(values) - cut].mean())


def size_of(numbers: np.ndarray) -> Profile:
    """The sizes' geometric mean, which a change of unit multiplies exactly, and the spread of their logarithms."""
    logs = log_sizes(numbers)
    logs = logs[~np.isnan(logs)]
    return {"level": short(np.exp(trimmed_mean(logs)), 5), "spread": short(logs.std(), 3)} if len(logs) else {}


def on_grain(values: np.ndarray, step: float, slack: float = 0) -> np.ndarray:
    steps = values / step
    return np.abs(steps - np.round(steps)) <= slack + 1e-6


def grain(values: np.ndarray) -> int | None:
    """The decimal places that nearly all the values need; negative for whole tens, None for unrounded values."""
    values = values[values != 0][:: max(1, len(values) // 500)]
    steps = values[:, None] * 10.0 ** np.arange(-3, 7)
    enough = (on_grain(steps, 1) & (np.abs(steps) > 0.5)).sum(axis=0) >= max(1, 0.95 * len(values))
    return int(enough.argmax()) - 3 if enough.any() else None


def _spelling(cells: Cells) -> Profile:
    lengths: Counter[int] = Counter()
    for text, count in zip(cells.values, cells.counts.tolist(), strict=True):
        lengths[len(text)] += count
    heads = [text[:LONGEST_TEXT] for text in cells.values]
    return {
        "length": short(sum(length * count for length, count in lengths.items()) / cells.present, 4),
        "lengths": {str(length): round(count / cells.present, 3) for length, count in lengths.most_common(40)},
        "lowercase": _share(cells, [text != text.upper() for text in heads]),
        "digits": _share(cells, [text[:1].isdigit() for text in heads]),
    }


def _clock_parts(time: datetime) -> set[str]:
    """How a column might name the batch's time, or the hour or day that it reports on."""
    parts = set()
    for moment in (time, time - timedelta(hours=1), time - timedelta(days=1)):
        quarter = (moment.month + 2) // 3
        parts |= {*moment.strftime(_CLOCK_FORMATS).casefold().split(), str(quarter), f"q{quarter}"}
        parts.add(str(moment.weekday()))
    return parts | {part.lstrip("0") or "0" for part in parts}


def named_as_identifier(name: str) -> bool:
    return _IDENTIFIER.search(name) is not None


def distance(one: Profile, other: Profile) -> float:
    """How unlike two columns' profiles are, from 0 to 1: Kolmogorov's distance, or else total variation."""
    for key in ("quantiles", "hours"):
        if one.get(key) and other.get(key):
            ours, theirs = (np.array(list(p[key].values()) if key == "quantiles" else p[key]) for p in (one, other))
            return _kolmogorov(ours, theirs)
    if one["kind"] != other["kind"]:
        return 1.0
    parts = [abs(one.get(key, 0) - other.get(key, 0)) for key in ("lowercase", "digits")]
    parts.append(_variation(one.get("lengths", {}), other.get("lengths", {})))
    parts.append(_variation(*({text: count / p["present"] for text, count in p["top"]} for p in (one, other))))
    return min(1.0, max(parts))


def _kolmogorov(ours: np.ndarray, theirs: np.ndarray) -> float:
    grid = np.concatenate([ours, theirs])
    below = [np.interp(grid, side, QUANTILES, left=0, right=1) for side in (ours, theirs)]
    return float(np.abs(below[0] - below[1]).max())


def _variation(ours: dict[str, float], theirs: dict[str, float]) -> float:
    return sum(abs(ours.get(key, 0) - theirs.get(key, 0)) for key in sorted(ours.keys() | theirs.keys())) / 2
