"""Rows on a Spark cluster. `core/passes.py` is the way in; importing this package does not import PySpark."""
