"""Sources on a schedule: setting them up, and running those that are due."""
