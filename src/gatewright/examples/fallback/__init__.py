"""The fallback example."""
