"""Loads users' Python functions, and runs them on the one event loop."""
