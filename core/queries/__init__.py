"""The queries behind the screens. Each reads only as much as a screen shows."""
