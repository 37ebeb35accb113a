"""SQL, and passes over rows: here in DuckDB, or on a Spark cluster."""
