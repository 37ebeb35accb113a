"""Keeping a table or a Parquet file equal to gold."""

from .publisher import Published, publish

__all__ = ["Published", "publish"]
