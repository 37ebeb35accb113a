"""What a column's values say about how it is written."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from .columns import Convention, Kind, Trait

Values = Mapping[str, float]  # distinct values, trimmed, each with the number of cells that it stands for
ODD_SHARE = 0.02  # the most values that may be odd in a column whose kind nobody stated
_NINES = bytes.maketrans(b"012345678", b"999999999")
_TELLING_ZERO = re.compile(r"0(?<![\d.,]0)|0(?![\d.,])")


@dataclass(frozen=True)
class Hints:
    """What is known of a column besides its values."""

    kind: Kind | None = None  # declared or remembered
    declared: bool = False
    stated: Convention = field(default_factory=dict)  # by the contract: it outranks the values
    usual: Convention = field(default_factory=dict)  # in earlier batches or other columns: it settles a doubt
    scale: int = 0  # the decimal places that it had in earlier batches
    traits: tuple[Trait, ...] = ()
    is_key: bool = False
    named_as_code: bool = False
    partial: bool = False  # the values are only those of the first rows


@dataclass(frozen=True)
class Ambiguity:
    """A value with two readings, between which its column does not choose."""

    value: str
    setting: str  # the key of `read:` that settles it
    question: str


@dataclass(frozen=True)
class Interpretation:
    kind: Kind
    sql_type: str
    convention: Convention = field(default_factory=dict)
    share: float = 1.0  # of the values, those that it reads
    doubt: Ambiguity | None = None


def by_shape(values: Values) -> Values:
    """One value for each pattern of digits, so that a column of thousands is judged from a few."""
    joined = _TELLING_ZERO.sub("o", "\0".join(values)).encode()
    shapes = joined.translate(_NINES).split(b"\0")
    if len(shapes) != len(values):  # a value holds the separator
        return values
    examples: dict[bytes, str] = {}
    weights: dict[str, float] = {}
    has_exponent = re.search(rb"\d[eE]", joined)
    for shape, (value, weight) in zip(shapes, values.items(), strict=True):
        example = value if has_exponent and b"e" in shape.lower() else examples.setdefault(shape, value)
        weights[example] = weights.get(example, 0) + weight
    return weights


def commonest(weights: Mapping[str, float]) -> str:
    """The key with the most weight, the earliest among equals; empty when there is none."""
    return max(weights, key=weights.__getitem__, default="")


def tally(pairs: list[tuple[str, float]]) -> dict[str, float]:
    weights: dict[str, float] = {}
    for key, weight in pairs:
        weights[key] = weights.get(key, 0) + weight
    return weights


def few(count: float, total: float) -> bool:
    """Whether so many values are odd ones out, and not a habit of their column."""
    return count <= max(1, ODD_SHARE * total) and count < total


def distinct(cells: list[str | None]) -> dict[str, float]:
    return dict(Counter(map(str.strip, filter(None, cells))))
