"""Google ADK's own attributes, which hold Gemini requests and responses."""

from msgspec import UNSET

from gatewright.runs import parse_result
from gatewright.traces.spans import Activity

PREFIX = "gcp.vertex.agent."
MARKS = frozenset({f"{PREFIX}llm_request", f"{PREFIX}tool_call_args"})


def read(activity: Activity) -> None:
    def get(name: str) -> object:
        return activity.span.attributes.get(PREFIX + name)

    activity.conversation = activity.conversation or get("session_id")
    if activity.kind == "tool":
        captured = get("tool_response") not in (None, "{}")  # With content capture off, both are "{}".
        activity.args = activity.args or (get("tool_call_args") if captured or get("tool_call_args") != "{}" else None)
        activity.result = get("tool_response") if captured and activity.result is UNSET else activity.result
    elif isinstance(request := parse_result(get("llm_request")), dict) and request.get("contents"):
        config, response = request.get("config") or {}, parse_result(get("llm_response"))
        activity.kind, activity.inputs = "model", request["contents"]
        activity.outputs = response.get("content") if isinstance(response, dict) else response
        activity.instructions = config.get("system_instruction")
        activity.definitions = [
            d for tool in config.get("tools") or () for d in tool.get("function_declarations") or ()
        ]
