"""Gatewright decides whether a new version of an AI agent may ship."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gatewright.agents.base import Turn
    from gatewright.api import curate, gate, harvest, promote, watch
    from gatewright.errors import GatewrightError, ToolError

__all__ = ["GatewrightError", "ToolError", "Turn", "curate", "gate", "harvest", "promote", "watch"]
_MODULES = {"GatewrightError": "errors", "ToolError": "errors", "Turn": "agents.base"}


def __getattr__(name: str) -> Any:
    """Each name is imported on first use, so that a command pays only for what it needs."""
    if name not in __all__:
        raise AttributeError(f"module 'gatewright' has no attribute {name!r}")
    return getattr(import_module(f"gatewright.{_MODULES.get(name, 'api')}"), name)
