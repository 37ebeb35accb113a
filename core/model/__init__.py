"""The plain types that every layer shares: rows, batches, findings and results."""
