"""A batch's views as arrays, and how a profile keeps them."""

from __future__ import annotations

import json
import math
import zlib
from base64 import b64decode, b64encode
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

import numpy as np

from ...contract.monitors import MetricName
from .profile import Profile
from .series import BIN_MASK, VIEWS, Series, bin_id, view_id

HISTORY_DEPTH = 84  # batches whose profiles are read: twelve of each weekday


@dataclass(frozen=True, eq=False)
class Measures:
    ids: np.ndarray  # of the series, in rising order
    values: np.ndarray  # a size is kept as its logarithm
    sizes: np.ndarray  # the rows behind each value
    sketches: dict[str, np.ndarray] = field(default_factory=dict)
    views: dict[int, tuple[MetricName, str | None]] = field(default_factory=dict)  # by id; not stored

    def get(self, series: Series) -> tuple[float, float] | None:
        """The value and the rows behind it; None where it was not measured."""
        first = view_id(series.name, series.column)
        start, at, end = self.ids.searchsorted([first, series.id, first | BIN_MASK])
        if at < len(self.ids) and self.ids[at] == series.id:
            return float(self.values[at]), float(self.sizes[at])
        return (0.0, float(self.sizes[start])) if start < end and not series.view.listed else None

    @cached_property
    def packed(self) -> str:
        parts = [self.ids.astype("<i8"), self.values.astype("<f4"), self.sizes.astype("<f4")]
        parts += [sketch.astype("<f8") for sketch in self.sketches.values()]
        header = json.dumps([len(self.ids), {name: len(sketch) for name, sketch in self.sketches.items()}])
        return b64encode(zlib.compress(b"".join([header.encode(), b"\n", *map(np.ndarray.tobytes, parts)]), 1)).decode()


class Recorder:
    """Gathers a batch's measures."""

    def __init__(self) -> None:
        self._ids: list[int] = []
        self._values: list[float] = []
        self._sizes: list[float] = []
        self._views: dict[int, tuple[MetricName, str | None]] = {}
        self.sketches: dict[str, np.ndarray] = {}

    def add(self, name: MetricName, column: str | None, value: float, rows: float, *bin_: str) -> None:
        self.add_entry(name, column, bin_id(*bin_), math.log(value) if VIEWS[name].scale == "size" else value, rows)

    def add_entry(self, name: MetricName, column: str | None, bin_: int, value: float, rows: float) -> None:
        first = view_id(name, column)
        self._views[first] = name, column
        self._ids.append(first | bin_)
        self._values.append(value)
        self._sizes.append(rows)

    def add_bins(
        self, name: MetricName, column: str, shares: np.ndarray, rows: float, ids: Sequence[int] = range(64)
    ) -> None:
        if not len(bins := shares.nonzero()[0]):
            self.add_entry(name, column, 0, 0, rows)  # which says that the view was taken
            return
        first = view_id(name, column)
        self._views[first] = name, column
        self._ids += [first | ids[at] for at in bins.tolist()]
        self._values += shares[bins].tolist()
        self._sizes += [rows] * len(bins)

    def measures(self) -> Measures:
        ids, order = np.unique(np.array(self._ids, np.int64), return_index=True)
        values, sizes = np.array([self._values, self._sizes], np.float32)[:, order]
        return Measures(ids, values, sizes, self.sketches, self._views)


def measures_of(profile: Profile) -> Measures:
    return _unpacked(profile["views"]) if "views" in profile else _from_description(profile)


@lru_cache(maxsize=HISTORY_DEPTH + 8)
def _unpacked(text: str) -> Measures:
    header, _, data = zlib.decompress(b64decode(text)).partition(b"\n")
    count, sketched = json.loads(header)
    values, sizes = np.frombuffer(data, "<f4", 2 * count, 8 * count).reshape(2, count)
    rest, sketches, at = np.frombuffer(data, "<f8", offset=16 * count), {}, 0
    for name, length in sketched.items():
        sketches[name], at = rest[at : at + length], at + length
    return Measures(np.frombuffer(data, "<i8", count), values, sizes, sketches)


def _from_description(profile: Profile) -> Measures:
    """A profile that 0.2.0 stored has these views. The others are learned afresh."""
    found, rows = Recorder(), profile["rows"]
    for key in ("repeated", "overlap"):
        if key in profile:
            found.add(key, None, profile[key], rows)
    for name, column in profile["columns"].items() if rows else ():
        found.add("missing", name, column["missing"] / rows, rows)
        for text, count in column["top"]:
            found.add("share", name, count / column["present"], column["present"], text)
        if "placeholders" in column:
            found.add("placeholder", name, sum(column["placeholders"].values()), column["present"])
        if column.get("level"):
            found.add("level", name, column["level"], column["present"])
    for by, segments in profile.get("segments", {}).items():
        for value, (count, *levels) in segments.items():
            for name, level in zip(profile["measures"], levels, strict=True):
                if level:
                    found.add("segment_level", name, level, count, by, value)
    return found.measures()
