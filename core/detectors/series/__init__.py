"""Tier 2 where the same things come in each batch: each value against its own thing's past."""
