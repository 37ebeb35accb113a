"""Rows on a Spark cluster. `core/engine/execution.py` is the way in; importing this package does not import PySpark."""
