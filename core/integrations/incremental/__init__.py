"""Scanning a database, whole or by its watermark."""
