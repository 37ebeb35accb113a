"""A batch's way from its source to the store."""
