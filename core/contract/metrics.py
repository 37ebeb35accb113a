"""The `metrics:` section: figures of a whole batch, to be watched, kept within limits, or matched to another table."""

import hashlib
import re
from decimal import Decimal
from typing import Self

from pydantic import Field, field_validator, model_validator

from .base import OneOrMany, Section, name_key
from .columns import OtherTable
from .limits import Limits, parse_bound


class Aggregate(Section):
    """One figure for each group of rows."""

    sql: str | None = Field(None, min_length=1)
    by: OneOrMany[str] = ()
    where: str | None = Field(None, min_length=1)


class Counterpart(Aggregate, OtherTable):
    """The other side of a reconciliation. It takes the metric's `sql` and `by` unless it has its own."""


class MetricRule(Limits, Aggregate):
    name: str = Field(min_length=1)
    sql: str = Field(min_length=1)
    equals: Counterpart | None = None
    within: str = "0"  # an amount, or a percentage of the larger figure
    blocking: bool = False
    why: str | None = None

    @property
    def definition(self) -> str:
        """Values can be compared with each other only while this stays the same."""
        return hashlib.sha256(repr((self.sql, [*map(name_key, self.by)], self.where)).encode()).hexdigest()[:12]

    @property
    def other_side(self) -> Aggregate:
        assert self.equals
        return Aggregate(sql=self.equals.sql or self.sql, by=self.equals.by or self.by, where=self.equals.where)

    @field_validator("within")
    @classmethod
    def _is_tolerance(cls, given: str) -> str:
        if not re.fullmatch(r"\d{0,18}\.?\d{1,18}%?", given := given.replace(" ", "")):
            raise ValueError(f"'{given}' is neither an amount like 0.01 nor a percentage like 0.5%")
        return given

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        for key, limit in self.bounds.items():
            if not isinstance(parse_bound(limit), Decimal):
                raise ValueError(f"a metric is a number, so {key} cannot be {limit}")
        self._range_has_room()
        if self.blocking and not self.bounds:
            raise ValueError("only a limit can block a batch; add min or max, or leave blocking out")
        if "within" in self.model_fields_set and not self.equals:
            raise ValueError("within is the tolerance of equals; add equals, or use min and max")
        if self.equals and len(self.other_side.by) != len(self.by):
            raise ValueError("both sides of equals must be grouped by the same number of columns")
        return self
