"""The travel example."""
