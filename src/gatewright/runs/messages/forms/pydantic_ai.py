"""Pydantic AI's requests and responses, as `all_messages` gives them. One request may hold several speakers' parts."""

from gatewright.runs.json_values import Json, JsonObject

ROLES = {"system-prompt": "system", "user-prompt": "user"}
CALLS = ("tool-call", "builtin-tool-call")
RESULTS = ("tool-return", "builtin-tool-return", "retry-prompt")
NOT_SAID = ("thinking", "file", "retry-feedback")
"""The kinds of part that are neither a call nor anything that the user or the agent said to the other."""


def is_exchange(item: JsonObject) -> bool:
    """Say whether an object is one request to the model, or one response from it."""
    parts = item.get("parts")
    if item.get("kind") not in ("request", "response") or not isinstance(parts, list):
        return False
    return all(isinstance(part, dict) and isinstance(part.get("part_kind"), str) for part in parts)


def split(item: JsonObject) -> list[JsonObject]:
    """Return the chat messages that a request or a response holds. A part of an unknown kind keeps that as its type."""
    parts = [part for part in item["parts"] if not _is_not_said(part)]
    if item["kind"] == "response":
        return [{"role": "assistant", "content": [_as_content(part) for part in parts]}]
    return [{"role": ROLES.get(part["part_kind"], "user"), "content": [_as_content(part)]} for part in parts]


def _is_not_said(part: JsonObject) -> bool:
    return part["part_kind"] in NOT_SAID or (part["part_kind"] == "retry-prompt" and not part.get("tool_name"))


def _as_content(part: JsonObject) -> Json:
    kind = part["part_kind"]
    content = part.get("content")
    call = {"id": part.get("tool_call_id"), "name": part.get("tool_name")}
    if kind in CALLS:
        return call | {"type": "tool_use", "input": part.get("args") or {}}
    if kind in RESULTS:
        failed = kind == "retry-prompt" or part.get("outcome", "success") != "success"
        return call | {"type": "tool_result", "content": content, "is_error": failed}
    if kind != "text" and kind not in ROLES:
        return part | {"type": kind}
    if isinstance(content, list):
        return [inner | {"type": inner.get("kind")} if isinstance(inner, dict) else inner for inner in content]
    return content
