"""Telling owners of high and critical cards, through an outbox in the store."""
