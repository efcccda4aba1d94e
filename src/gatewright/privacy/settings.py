"""The `privacy` section of gatewright.yaml."""

from msgspec import Struct


class PrivacySettings(Struct, forbid_unknown_fields=True, kw_only=True):
    """A project's additions to redaction, and its exemptions."""

    patterns: list[str] = []
    """More regular expressions whose matches are removed."""
    keys: list[str] = []
    """More keys whose values are removed."""
    model: str | None = None
    """A folder that holds the name model, where it cannot be downloaded."""
    keep: list[str] = []
    """Values that are never removed."""
