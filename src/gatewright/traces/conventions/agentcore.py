"""Puts back the content that AWS's OpenTelemetry distribution moves from a span to a log record, as on AgentCore.

The record's body has `input` and `output`, each with `messages`. A message's content is an object if it was one of
the span's events, and text if it was an attribute.
"""

import re

from gatewright.runs import Json, JsonObject
from gatewright.traces.spans import Attributes, Event, Span

INPUT_ROLE = re.compile(r"(?:llm\.input_messages|gen_ai\.prompt)\.(\d+)\.(?:message\.)?role")
OUTPUT_PREFIXES = ("llm.output_messages.0.message.", "gen_ai.completion.0.")


def is_moved_content(event: Event) -> bool:
    body = event.attributes.get("body")
    if not (isinstance(body, dict) and body and body.keys() <= {"input", "output"}):
        return False
    return all(isinstance(side, dict) and "messages" in side for side in body.values())


def restore(span: Span, event: Event) -> None:
    """Give a span the events and attributes that a log record holds for it."""
    body = event.attributes["body"]
    given = body.get("input", {}).get("messages") or []
    returned = body.get("output", {}).get("messages") or []
    span.events = [*span.events, *_events(given, returned)]
    span.attributes = _attributes(span.attributes, _with_text(given), _with_text(returned)) | span.attributes


def _events(given: list[JsonObject], returned: list[JsonObject]) -> list[Event]:
    """Return the span's events. Only the last of each name was kept, so the assistant's earlier words are left out."""
    events = [Event(f"gen_ai.{m['role']}.message", m["content"]) for m in given if isinstance(m["content"], dict)]
    choices = [m["content"] for m in returned if isinstance(m["content"], dict) and "message" in m["content"]]
    events.sort(key=lambda event: event.name == "gen_ai.user.message")  # A result may be of an earlier turn.
    return events + [Event("gen_ai.choice", choice) for choice in choices]


def _with_text(messages: list[JsonObject]) -> list[JsonObject]:
    return [message for message in messages if isinstance(message["content"], str)]


def _attributes(left: Attributes, given: list[JsonObject], returned: list[JsonObject]) -> Attributes:
    """Return the moved attributes. Those that are `left` on the span show which keys they had."""
    restored = _indexed_inputs(left, given)
    for prefix in OUTPUT_PREFIXES:
        has_calls = any(key.startswith(f"{prefix}tool_calls") for key in left)
        if f"{prefix}role" in left and returned and not has_calls:  # The assistant's earlier words come first.
            restored[f"{prefix}content"] = returned[-1]["content"]
    if restored:
        return restored
    if "traceloop.span.kind" in left:
        input_key, output_key = "traceloop.entity.input", "traceloop.entity.output"
    elif "openinference.span.kind" in left:
        input_key, output_key = "input.value", "output.value"
    else:
        input_key, output_key = "gen_ai.prompt", "gen_ai.completion"
    if asked := _contents(given, "user"):
        restored[input_key] = asked[0]
    if returned:
        restored[output_key] = returned[0]["content"]
    return restored


def _indexed_inputs(left: Attributes, given: list[JsonObject]) -> Attributes:
    """Pair each role that is left on the span with its content, from the last message back."""
    role_keys = sorted((int(match[1]), key) for key in left if (match := INPUT_ROLE.fullmatch(key)))
    contents = {role: _contents(given, role) for role in ("system", "user", "tool")}
    restored = {}
    for _, key in reversed(role_keys):
        if remaining := contents.get(left[key]):
            restored[key.removesuffix("role") + "content"] = remaining.pop()
    return restored


def _contents(messages: list[JsonObject], role: str) -> list[Json]:
    return [message["content"] for message in messages if message["role"] == role]
