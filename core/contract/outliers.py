"""The `outliers:` section: Tier 2 methods that a contract names."""

from typing import Literal

from pydantic import Field

from .base import OneOrMany, Section


class OutlierRule(Section):
    method: Literal["zscore", "modified_zscore", "mad", "iqr", "percentile", "grubbs", "dbscan"]
    column: str | None = None
    columns: OneOrMany[str] = ()
    by: OneOrMany[str] = ()
    threshold: float | None = Field(None, gt=0)
    min_samples: int = Field(30, ge=1)
    why: str | None = None
