"""The `tools` section of a contract."""

from collections.abc import Mapping
from typing import Any

from msgspec import Struct


class Tool(Struct, forbid_unknown_fields=True, kw_only=True):
    """A tool that the agent may have."""

    writes: bool = False
    fails_when: str | None = None
    """A CEL condition on `args` and `result` that marks a call as failed."""
    parameters: dict[str, Any] | None = None
    """The JSON Schema of its arguments."""
    description: str | None = None


def writing(tools: Mapping[str, Tool] | None) -> frozenset[str]:
    return frozenset(name for name, tool in (tools or {}).items() if tool.writes)
