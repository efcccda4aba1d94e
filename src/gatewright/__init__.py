"""Gatewright decides whether a new version of an AI agent may ship."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gatewright.api import *  # noqa: F403

__all__ = ["GatewrightError", "ToolError", "curate", "gate", "harvest", "promote", "watch"]  # noqa: F405


def __getattr__(name: str) -> Any:
    """The API is imported on first use, so that a command pays only for what it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'gatewright' has no attribute {name!r}")
    from gatewright import api

    return getattr(api, name)
