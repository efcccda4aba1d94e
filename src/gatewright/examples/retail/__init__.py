"""The retail example."""
