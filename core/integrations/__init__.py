"""The rest of the data platform. Nothing here is imported until it is configured or asked for."""
