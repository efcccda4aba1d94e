"""Every reader of runs."""

from gatewright.traces.reading import read_runs

__all__ = ["read_runs"]
