"""GenAI content in span events and log records: one event for each message, or one with all the details."""

from msgspec import UNSET

from gatewright.runs import JsonObject, parse_result
from gatewright.traces.spans import Activity, Event

ROLES = {f"gen_ai.{role}.message": role for role in ("system", "developer", "user", "assistant", "tool")}
DETAILS = {
    "gen_ai.input.messages": "inputs",
    "gen_ai.output.messages": "outputs",
    "gen_ai.system_instructions": "instructions",
    "gen_ai.tool.definitions": "definitions",
}
"""The field of an activity that each attribute of an event fills."""


def read(activity: Activity) -> None:
    events = activity.span.events
    given = [_message(event, ROLES[event.name]) for event in events if event.name in ROLES]
    chosen = [_message(event, "assistant") for event in events if event.name == "gen_ai.choice"]
    if activity.kind == "tool":  # Strands gives the arguments as a message, and the result as a choice.
        if activity.args is None and given:
            activity.args = given[0].get("content")
        if activity.result is UNSET and chosen:
            activity.result = chosen[0].get("content")
        return
    _read_details(activity)
    if not (chosen or activity.outputs or activity.span.error):  # With no choices, the last messages are the answer.
        while given and given[-1]["role"] == "assistant":
            chosen.insert(0, given.pop())
    activity.inputs = activity.inputs or given or None
    activity.outputs = activity.outputs or chosen or None
    if activity.kind is None and (given or chosen) and "gen_ai.request.model" in activity.span.attributes:
        activity.kind = "model"


def _read_details(activity: Activity) -> None:
    for event in activity.span.events:
        for attribute, field in DETAILS.items():
            if event.attributes.get(attribute) and (field == "definitions" or not getattr(activity, field)):
                setattr(activity, field, event.attributes[attribute])


def _message(event: Event, role: str) -> JsonObject:
    attributes = event.attributes
    body = parse_result(attributes.get("body") or attributes.get("gen_ai.event.content")) or attributes
    if isinstance(body, list):
        return body[0] if len(body) == 1 and "role" in body[0] else {"role": role, "content": body}
    if not isinstance(body, dict):
        return {"role": role, "content": body}
    message = body.get("message", body)
    message = message if isinstance(message, dict) else {"content": message}
    content = message.get("content")
    if isinstance(content, str) and content.startswith("[{") and body is attributes:
        content = parse_result(content)
    if isinstance(content, dict) and "parts" in content:
        return {"role": role} | content
    return {"role": role, "content": content, "tool_calls": message.get("tool_calls"), "id": message.get("id")}
