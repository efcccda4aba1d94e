"""The ready rubrics."""
