"""The parts of OpenTelemetry's GenAI convention and of OpenInference that no provider's own form has."""

from gatewright.runs.json_values import Json, JsonObject
from gatewright.runs.messages.pieces import Form, Nested, Piece, read_result
from gatewright.runs.messages.results import tool_output


def _read_response(part: JsonObject) -> list[Piece]:
    """Read a tool's result, which a framework may have left in its own wrapping."""
    key = "response" if "response" in part else "result"
    if key not in part:
        return read_result(part)
    result, failed = tool_output(part[key])
    return read_result(part | {key: result, "is_error": failed or part.get("is_error")})


def _read_wrapped(part: Json) -> list[Piece]:
    return [Nested(part)]


FORM = Form(parts={"tool_call_response": _read_response}, fields={"message_content": _read_wrapped})
