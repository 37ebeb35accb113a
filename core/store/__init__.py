"""Rows in Parquet, knowledge in DuckDB."""
