"""OpenInference, as its instrumentations of OpenAI Agents, LangChain, smolagents and others write it."""

import re

from msgspec import UNSET

from gatewright.runs import Json, JsonObject, parse_result
from gatewright.traces.conventions.exports import read_payloads
from gatewright.traces.spans import Activity, is_scrubbed, token_count, unflatten, with_cached

MARKS = frozenset({"openinference.span.kind"})
STAGE = re.compile(r"tool\.(?:.+\.)?(?P<tool>[^.]+)\.(?P<stage>start|success|error|retry|finish)(?:-\d+)?")
"""The name of a span that records one stage of a call, as BeeAI's do."""
CACHED = ("llm.token_count.prompt_details.cache_read", "llm.token_count.prompt_details.cache_write")


def read(activity: Activity) -> None:
    attributes = activity.span.attributes
    get = attributes.get
    kind = str(get("openinference.span.kind")).upper()
    activity.conversation = activity.conversation or get("session.id")
    if kind == "TOOL":
        _read_tool(activity)
        return
    activity.agent = activity.agent or get("agent.name")
    if kind == "LLM" and activity.span.dropped:  # A single attribute is whole, where a list of them may not be.
        activity.inputs = activity.inputs or _unless_hidden(get("input.value"))
        activity.outputs = activity.outputs or _unless_hidden(get("output.value"))
    if kind in ("LLM", "AGENT"):  # A chain carries only a part of its messages.
        activity.outputs = activity.outputs or _messages(unflatten(attributes, "llm.output_messages."))
        activity.output_tokens = activity.output_tokens or get("llm.token_count.completion")
        cached = sum(token_count(get(key)) for key in CACHED)
        activity.input_tokens = activity.input_tokens or with_cached(
            get("llm.token_count.prompt"), cached, activity.output_tokens, get("llm.token_count.total")
        )
    if kind == "LLM":
        activity.kind = "model"
        activity.inputs = activity.inputs or _messages(unflatten(attributes, "llm.input_messages."))
        tools = unflatten(attributes, "llm.tools.") or ()
        activity.definitions = activity.definitions or [tool["tool"].get("json_schema") for tool in tools]
    elif kind == "AGENT" or (kind == "CHAIN" and activity.kind is None and not activity.span.parent):
        activity.kind = "agent"
    if kind in ("LLM", "AGENT", "CHAIN"):
        read_payloads(activity, _unless_hidden(get("input.value")), _unless_hidden(get("output.value")))


def _unless_hidden(value: Json) -> Json:
    """Return the value, or None if the instrumentation was set to hide it."""
    return None if is_scrubbed(value) else value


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
    if match := STAGE.fullmatch(span.name):
        activity.stage = match["stage"]
        activity.name = get("tool.name") or match["tool"]
        activity.args = activity.args or get("tool.parameters")  # On other spans, this is the tool's schema.
        if activity.stage == "error":
            span.error = span.error or "error"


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
