"""Looking after a workspace: verifying, backing up and pruning."""
