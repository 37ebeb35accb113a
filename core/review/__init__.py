"""Decisions on cards, and what they do to rows."""
