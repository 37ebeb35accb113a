"""Trains the model of wrong cells that every dataset starts with. Run `python -m tools.cell_model`."""
