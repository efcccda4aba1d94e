"""Foundry's evaluation messages, and the parts that azure-ai-projects writes in traces."""

from gatewright.runs.json_values import JsonObject
from gatewright.runs.messages.forms.openai_chat import read_tool_call
from gatewright.runs.messages.pieces import Form, Piece, read_result, unknown_keys


def _read_call(part: JsonObject) -> list[Piece]:
    inner = part.get("content")
    if isinstance(inner, dict):  # The call is to a tool that the service ran.
        part = part | {"content": None} | inner
    return read_tool_call(part)


def _read_output(part: JsonObject) -> list[Piece]:
    if "tool_call_output" not in part:
        return read_result(part)
    return read_result(part["tool_call_output"]) + unknown_keys(part, frozenset({"type", "tool_call_output"}))


FORM = Form(parts={"tool_call": _read_call, "tool_call_output": _read_output}, fields={"tool_call_output": read_result})
