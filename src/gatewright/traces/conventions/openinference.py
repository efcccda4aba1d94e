"""OpenInference, as its instrumentations of OpenAI Agents, LangChain, smolagents and others write it."""

from msgspec import UNSET

from gatewright.runs import Json, JsonObject, parse_result
from gatewright.traces.conventions.exports import read_payloads
from gatewright.traces.spans import Activity, unflatten

MARKS = frozenset({"openinference.span.kind"})


def read(activity: Activity) -> None:
    attributes = activity.span.attributes
    get = attributes.get
    kind = get("openinference.span.kind")
    activity.conversation = activity.conversation or get("session.id")
    if kind == "TOOL":
        _read_tool(activity)
        return
    activity.agent = activity.agent or get("agent.name")
    if kind in ("LLM", "AGENT"):  # A chain carries only a part of its messages.
        activity.outputs = activity.outputs or _messages(unflatten(attributes, "llm.output_messages."))
        activity.input_tokens = activity.input_tokens or get("llm.token_count.prompt")
        activity.output_tokens = activity.output_tokens or get("llm.token_count.completion")
    if kind == "LLM":
        activity.kind = "model"
        activity.inputs = activity.inputs or _messages(unflatten(attributes, "llm.input_messages."))
        tools = unflatten(attributes, "llm.tools.") or ()
        activity.definitions = activity.definitions or [tool["tool"]["json_schema"] for tool in tools]
    elif kind == "AGENT" or (kind == "CHAIN" and activity.kind is None and not activity.span.parent):
        activity.kind = "agent"
    if kind in ("LLM", "AGENT", "CHAIN"):
        read_payloads(activity, _unless_hidden(get("input.value")), _unless_hidden(get("output.value")))


def _unless_hidden(value: Json) -> Json:
    """Return the value, or None if the instrumentation was set to hide it."""
    return None if value == "__REDACTED__" else value


def _read_tool(activity: Activity) -> None:
    span = activity.span
    get = span.attributes.get
    if not get("tool.name") and span.name.startswith("handoff to "):
        activity.kind = "handoff"
        activity.name = span.name.removeprefix("handoff to ")
        return
    activity.kind = "tool"
    activity.name = activity.name or get("tool.name") or span.name
    metadata = parse_result(get("metadata"))
    args = parse_result(_unless_hidden(get("input.value")))
    known_id = metadata.get("lc_tool_call_id") if isinstance(metadata, dict) else None
    activity.call_id = activity.call_id or get("tool.id") or get("tool_call.id") or known_id
    activity.args = activity.args or _unwrapped(args)
    if activity.result is UNSET and _unless_hidden(get("output.value")) is not None:
        activity.result = get("output.value")


def _unwrapped(args: Json) -> Json:
    """Return a tool's own arguments, where they were recorded as a Python call's `args` and `kwargs`."""
    if isinstance(args, dict) and {"args", "kwargs"} <= args.keys():
        return args["kwargs"] or next(iter(args["args"]), {})
    return args


def _messages(items: list[Json] | None) -> list[JsonObject] | None:
    return items and [_message(item["message"]) for item in items]


def _message(message: JsonObject) -> JsonObject:
    parts = [part.get("message_content") for part in message.get("contents") or ()]
    return {"role": "assistant"} | message | {"content": message.get("content") or parts}
