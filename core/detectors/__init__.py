"""Everything that looks at a batch and returns findings."""
