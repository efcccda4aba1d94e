"""The Python API. Each function takes its command's options as keywords, and runs the same flow."""

from collections.abc import Callable
from os import PathLike, fspath
from pathlib import Path
from typing import Any

from gatewright.agents.kinds import named
from gatewright.decisions.record import Decision
from gatewright.errors import GatewrightError, ToolError
from gatewright.orchestration import launch

__all__ = ["GatewrightError", "ToolError", "gate"]

AgentSpec = Callable[..., Any] | str | Path | None


def gate(*, candidate: AgentSpec = None, baseline: AgentSpec = None, **options: Any) -> Decision:
    """Decide whether the candidate may ship. An agent may be a function."""
    from gatewright.flows.gate import gate as flow

    with named(candidate) as candidate_name, named(baseline) as baseline_name:
        return launch(flow, candidate=candidate_name, baseline=baseline_name, **_plain(options))


def _plain(options: dict[str, Any]) -> dict[str, Any]:
    return {name: fspath(value) if isinstance(value, PathLike) else value for name, value in options.items()}
