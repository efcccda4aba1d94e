"""The `tools` section of a contract."""

from collections.abc import Mapping

from msgspec import Struct

from gatewright.runs import JsonObject


class Tool(Struct, forbid_unknown_fields=True, kw_only=True):
    """A tool that the agent may have."""

    writes: bool = False
    fails_when: str | None = None
    """A CEL condition on `args` and `result` that marks a call as failed."""
    parameters: JsonObject | None = None
    """The JSON Schema of the tool's arguments."""
    description: str | None = None


def writing_tools(tools: Mapping[str, Tool] | None) -> frozenset[str]:
    return frozenset(name for name, tool in (tools or {}).items() if tool.writes)
