"""Anthropic's Messages API. A tool's result is a part of the next user message."""

from gatewright.runs.json_values import JsonObject
from gatewright.runs.messages.pieces import Form, Piece, ReadPieces, read_call, read_result


def reader_of(kind: str) -> ReadPieces | None:
    """Return the reader of the result of a tool that the service ran, such as `web_search_tool_result`."""
    return _read_server_result if kind.endswith("_tool_result") else None


def _read_tool_use(part: JsonObject) -> list[Piece]:
    return read_call(part, part.get("tool_type") or "function")  # Inspect gives the type of a tool that a service ran.


def _read_server_call(part: JsonObject) -> list[Piece]:
    return read_call(part, part.get("name") or "server")


def _read_mcp_call(part: JsonObject) -> list[Piece]:
    return read_call(part, "mcp")


def _read_server_result(part: JsonObject) -> list[Piece]:
    content = part.get("content")
    if isinstance(content, dict) and str(content.get("type")).endswith("_error"):
        part = part | {"is_error": True}
    return read_result(part)


FORM = Form(
    parts={
        "tool_use": _read_tool_use,
        "server_tool_use": _read_server_call,
        "mcp_tool_use": _read_mcp_call,
        "tool_result": read_result,
    }
)
