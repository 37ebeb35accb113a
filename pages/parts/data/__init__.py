"""The parts of the pages that show datasets and add to them."""
