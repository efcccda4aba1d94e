"""The delivery example."""
