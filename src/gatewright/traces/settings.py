"""The `traces` section of gatewright.yaml."""

from msgspec import Struct


class TraceSettings(Struct, forbid_unknown_fields=True, kw_only=True):
    paths: list[str] = []
    """Files, folders and globs, relative to the project."""
