"""The `tools` section of a contract."""

from collections.abc import Mapping

from msgspec import Struct

from gatewright.contracts.tool_names import ToolSet
from gatewright.runs import JsonObject


class Tool(Struct, forbid_unknown_fields=True, kw_only=True):
    """A tool that the agent may have."""

    writes: bool = False
    fails_when: str | None = None
    """A CEL condition on `args` and `result` that marks a call as failed."""
    parameters: JsonObject | None = None
    """The JSON Schema of the tool's arguments."""
    description: str | None = None


def writing_tools(tools: Mapping[str, Tool] | None) -> ToolSet:
    tools = tools or {}
    return ToolSet((name for name, tool in tools.items() if tool.writes), listed=tools)
