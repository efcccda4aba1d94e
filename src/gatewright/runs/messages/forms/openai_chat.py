"""OpenAI's Chat Completions. Most other forms keep its `tool_calls`, and vary what each call looks like."""

from gatewright.runs.json_values import Json, JsonObject, parse_result
from gatewright.runs.messages.pieces import Form, Piece, Retold, read_call, read_text, unknown_keys

WRAPPER_KEYS = frozenset({"type", "id", "index", "tool_call"})


def read_tool_call(item: JsonObject) -> list[Piece]:
    """Read a call whose name and arguments may be one level down."""
    if inner := item.get("tool_call"):  # Foundry and OpenInference wrap the call once more.
        return read_tool_call(inner) + unknown_keys(item, WRAPPER_KEYS)
    for key in ("function", "custom"):
        if isinstance(item.get(key), dict):
            return read_call(item | {key: None} | item[key])
    kind = item.get("type") or ""
    if kind.endswith("_call") and kind not in ("tool_call", "function_call", "custom_tool_call", "invalid_tool_call"):
        return read_hosted_call(item)
    return read_call(item)


def read_hosted_call(item: JsonObject) -> list[Piece]:
    """Read a call to a tool that the model's service runs. Its type names the tool, unless that is an MCP server's."""
    tool_type = item["type"].removesuffix("_call").removesuffix("_tool")
    if tool_type not in ("mcp", "mcp_server", "server") and not (item.get("name") or item.get("tool_name")):
        item = item | {"name": tool_type}
    return read_call(item, tool_type)


def read_tool_calls(items: Json) -> list[Piece]:
    """Read a message's list of calls, which its content may hold as well."""
    items = parse_result(items)
    if isinstance(items, dict):
        items = [items]
    return [Retold([piece for item in items for piece in read_tool_call(item)])]


def _read_said(text: Json) -> list[Piece]:
    return read_text({"text": text})


def _read_audio(audio: JsonObject) -> list[Piece]:
    return _read_said(audio.get("transcript"))


FORM = Form(
    parts={"text": read_text, "refusal": read_text, "function": read_tool_call},
    fields={"text": _read_said},
    message_keys={
        "tool_calls": read_tool_calls,
        "toolCalls": read_tool_calls,
        "function_call": read_tool_calls,
        "refusal": _read_said,
        "audio": _read_audio,
    },
)
