"""Every reader of runs."""

from gatewright.traces.reader import read_runs

__all__ = ["read_runs"]
