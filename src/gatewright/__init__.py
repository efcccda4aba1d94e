"""Gatewright decides whether a new version of an AI agent may ship."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from gatewright.agents.base import Agent, Turn
    from gatewright.api import curate, gate, harvest, load_dataset, load_decision, promote, watch
    from gatewright.contracts.checks.base import Check, CheckResult, Scope
    from gatewright.contracts.facts import Facts
    from gatewright.curation.results import CurateResult, HarvestResult, PromoteResult
    from gatewright.datasets import Dataset
    from gatewright.decisions.record import Decision, Reason
    from gatewright.errors import GatewrightError, InputError, SetupError, StoreError, ToolError, UserCodeError
    from gatewright.monitoring.results import WatchResult
    from gatewright.runs import Call, Case, Finding, Message, Run, Trial, Usage
    from gatewright.traces.spans import Span

__version__ = "0.2.0"

__all__ = [
    "Agent",
    "Call",
    "Case",
    "Check",
    "CheckResult",
    "CurateResult",
    "Dataset",
    "Decision",
    "Facts",
    "Finding",
    "GatewrightError",
    "HarvestResult",
    "InputError",
    "Message",
    "PromoteResult",
    "Reason",
    "Run",
    "Scope",
    "SetupError",
    "Span",
    "StoreError",
    "ToolError",
    "Trial",
    "Turn",
    "Usage",
    "UserCodeError",
    "WatchResult",
    "__version__",
    "curate",
    "gate",
    "harvest",
    "load_dataset",
    "load_decision",
    "promote",
    "watch",
]

_NAMES_BY_MODULE = {
    "agents.base": ["Agent", "Turn"],
    "api": ["curate", "gate", "harvest", "load_dataset", "load_decision", "promote", "watch"],
    "contracts.checks.base": ["Check", "CheckResult", "Scope"],
    "contracts.facts": ["Facts"],
    "curation.results": ["CurateResult", "HarvestResult", "PromoteResult"],
    "datasets": ["Dataset"],
    "decisions.record": ["Decision", "Reason"],
    "errors": ["GatewrightError", "InputError", "SetupError", "StoreError", "ToolError", "UserCodeError"],
    "monitoring.results": ["WatchResult"],
    "runs": ["Call", "Case", "Finding", "Message", "Run", "Trial", "Usage"],
    "traces.spans": ["Span"],
}

if not TYPE_CHECKING:  # A type checker would take any name for an export.

    def __getattr__(name: str) -> object:
        """Import a name on first use, so that a command pays only for what it needs."""
        for module, names in _NAMES_BY_MODULE.items():
            if name in names:
                return getattr(import_module(f"gatewright.{module}"), name)
        raise AttributeError(f"module 'gatewright' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
