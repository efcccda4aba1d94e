"""Google ADK's own attributes, which hold Gemini requests and responses."""

from msgspec import UNSET

from gatewright.runs import Json, parse_result
from gatewright.traces.spans import Activity

PREFIX = "gcp.vertex.agent."
MARKS = frozenset({f"{PREFIX}llm_request", f"{PREFIX}tool_call_args"})


def read(activity: Activity) -> None:
    activity.conversation = activity.conversation or _attribute(activity, "session_id")
    if activity.kind == "tool":
        _read_tool(activity)
    else:
        _read_model(activity)


def _read_tool(activity: Activity) -> None:
    args = _attribute(activity, "tool_call_args")
    response = _attribute(activity, "tool_response")
    is_captured = response not in (None, "{}")  # With content capture off, both are "{}".
    if not activity.args:
        activity.args = args if is_captured or args != "{}" else None
    if is_captured and activity.result is UNSET:
        activity.result = response


def _read_model(activity: Activity) -> None:
    request = parse_result(_attribute(activity, "llm_request"))
    if not (isinstance(request, dict) and request.get("contents")):
        return
    config = request.get("config") or {}
    response = parse_result(_attribute(activity, "llm_response"))
    activity.kind = "model"
    activity.inputs = request["contents"]
    activity.outputs = response.get("content") if isinstance(response, dict) else response
    activity.instructions = config.get("system_instruction")
    activity.definitions = [d for tool in config.get("tools") or () for d in tool.get("function_declarations") or ()]


def _attribute(activity: Activity, name: str) -> Json:
    return activity.span.attributes.get(PREFIX + name)
