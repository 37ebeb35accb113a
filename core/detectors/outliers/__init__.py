"""Tier 2: rows that are valid, but suspicious. `named` runs a contract's methods, and `detector` what was learned."""
