"""Writes messages in the one form that agents are given and cases hold."""

from collections.abc import Iterable

from gatewright.runs.json_values import JsonObject, as_text
from gatewright.runs.run import Message


def to_openai(messages: Iterable[Message]) -> list[JsonObject]:
    """Write messages in the Chat Completions form, with ids that do not repeat."""
    items: list[JsonObject] = []
    for message in messages:
        item: JsonObject = {"role": message.role, "content": message.text}
        items.append(item)
        for call in message.calls:
            call_id = f"call_{len(items)}"
            function = {"name": call.name, "arguments": as_text(call.args)}
            item.setdefault("tool_calls", []).append({"id": call_id, "type": "function", "function": function})
            result = {"error": call.error} if call.result is None and call.error else call.result
            items.append({"role": "tool", "tool_call_id": call_id, "content": as_text(result)})
    return items
