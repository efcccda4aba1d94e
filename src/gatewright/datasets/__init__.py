"""Datasets: reading cases from files, and keeping them as immutable versions."""

from gatewright.datasets.formats.columns import read_cases
from gatewright.datasets.versions import Dataset, Versions, cases_digest

__all__ = ["Dataset", "Versions", "cases_digest", "read_cases"]
