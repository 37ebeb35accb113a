"""The `outliers:` section: Tier 2 methods that a contract names."""

from typing import Literal, Self

from pydantic import Field, model_validator

from .base import OneOrMany, Section, name_key

Method = Literal["zscore", "modified_zscore", "mad", "iqr", "percentile", "grubbs", "dbscan"]

_THRESHOLDS = {
    "zscore": 3,
    "modified_zscore": 3.5,
    "mad": 3,
    "iqr": 1.5,
    "percentile": 1,
    "grubbs": 0.05,
    "dbscan": 0.5,
}
# A method's own words for its threshold.
_OWN_SETTINGS = {"lower": "percentile", "upper": "percentile", "alpha": "grubbs", "eps": "dbscan"}


class OutlierRule(Section):
    method: Method
    column: str | None = None
    columns: OneOrMany[str] = ()
    by: OneOrMany[str] = ()
    threshold: float | None = Field(None, gt=0)
    min_samples: int = Field(30, ge=1)
    lower: float | None = Field(None, ge=0, le=100)
    upper: float | None = Field(None, ge=0, le=100)
    alpha: float | None = Field(None, gt=0, lt=1)
    eps: float | None = Field(None, gt=0)
    neighbours: int | None = Field(None, ge=2, le=1000)
    why: str | None = None

    @property
    def measures(self) -> tuple[str, ...]:
        return self.columns if self.column is None else (self.column,)

    @property
    def limit(self) -> float:
        """The threshold, by whichever name it was given, else the method's default."""
        return self.threshold or self.alpha or self.eps or _THRESHOLDS[self.method]

    @property
    def percentiles(self) -> tuple[float, float]:
        return (
            self.limit if self.lower is None else self.lower,
            100 - self.limit if self.upper is None else self.upper,
        )

    @model_validator(mode="after")
    def _columns_agree(self) -> Self:
        if (self.column is None) == (not self.columns):
            raise ValueError(f"{self.method} needs either column (one name) or columns (a list)")
        names = [*self.measures, *self.by]
        keys = [name_key(name) for name in names]
        if twice := [name for name, key in zip(names, keys, strict=True) if keys.count(key) > 1]:
            raise ValueError(f"'{twice[-1]}' is named twice; a column is either measured or listed in by, once")
        return self

    @model_validator(mode="after")
    def _settings_agree(self) -> Self:
        for setting, method in (_OWN_SETTINGS | {"neighbours": "dbscan"}).items():
            if getattr(self, setting) is None:
                continue
            if method != self.method:
                raise ValueError(f"{setting} is a setting of {method}, not of {self.method}; remove it")
            if self.threshold is not None and setting in _OWN_SETTINGS:
                raise ValueError(f"threshold and {setting} set the same thing; keep one")
        if self.method == "grubbs" and self.limit >= 1:
            raise ValueError(f"the threshold of grubbs is its alpha, so {self.limit:g} is too large; try 0.05")
        lower, upper = self.percentiles
        if self.method == "percentile" and lower >= upper:
            raise ValueError(f"percentile {lower:g} is not below {upper:g}; write them like lower: 1, upper: 99")
        if self.method == "percentile" and self.upper is not None and upper <= 1:
            raise ValueError(f"percentiles run from 0 to 100; for upper: {upper:g} write {upper * 100:g}")
        return self
