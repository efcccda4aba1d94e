"""Reads runs from traces and from recorded files."""

from gatewright.traces.reader import read_runs

__all__ = ["read_runs"]
