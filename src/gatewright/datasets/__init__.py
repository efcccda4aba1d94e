"""Reads cases from files, and keeps them as immutable versions of a dataset."""

from gatewright.datasets.formats.columns import read_cases
from gatewright.datasets.versions import Dataset, Versions, cases_digest

__all__ = ["Dataset", "Versions", "cases_digest", "read_cases"]
