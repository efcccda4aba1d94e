"""Tells whether a value in no known form might hold a call, and gives unknown things names that are safe to show."""

import re
from collections.abc import Mapping

from gatewright.runs.json_values import Json, JsonObject, parse_result

CALL_NAME = re.compile(
    r"(tool|function|fn)s?[_ .-]?(call|use|invo|result|response|output|run|exec|request)|intermediate_?steps"
    r"|(called|used|invoked|executed)_?(tool|function)|^calls$",
    re.IGNORECASE,
)
"""The name of a key or a type that holds calls or their results."""
CALL_IN_TEXT = re.compile(r"(tool|function)s?_?(calls?|called|used)$", re.IGNORECASE)
"""The name of a key that holds calls even where its value is only text."""
NOT_MADE = re.compile(
    r"(?<![a-z])(expect|reference|gold|ideal|ground_?truth|allowed|available)|(accuracy|scores?|definitions?)$",
    re.IGNORECASE,
)
"""The name of a key that holds what an agent should or may do, or a grade, and not what it did."""
NAME_KEYS = frozenset({"name", "tool", "toolname", "function", "functionname", "fn", "action", "method"})
ARGUMENT_KEYS = frozenset({"arguments", "args", "kwargs", "input", "inputs", "toolinput", "actioninput", "toolargs"})
SCHEMA_OR_ARGUMENT_KEYS = ("parameters", "params")
IDENTIFIER = re.compile(r"[A-Za-z_$][A-Za-z0-9_.-]{0,63}")
MAX_DEPTH = 20


def safe_name(name: object) -> str:
    """Return the name if it looks like an identifier. Anything else may be a user's data, and is not repeated."""
    return name if isinstance(name, str) and IDENTIFIER.fullmatch(name) else "unnamed"


def keys_with_calls(fields: Mapping[str, Json]) -> list[str]:
    """Name the keys, of those that nothing reads, that seem to hold calls that the agent made."""
    return [safe_name(key) for key, value in fields.items() if key_holds_call(key, value)]


def key_holds_call(key: str, value: Json, depth: int = 0) -> bool:
    """Say whether a key seems to hold a call or a result, by its name or by the shape of its value."""
    value = _decoded(value)
    if not value or NOT_MADE.search(key):
        return False
    if not isinstance(value, list | dict):
        return isinstance(value, str) and bool(CALL_IN_TEXT.search(key))
    return bool(CALL_NAME.search(key)) or holds_call(value, depth)


def holds_call(value: Json, depth: int = 0) -> bool:
    """Say whether anything within a value is shaped like a call or a result. One that is too deep to search may be."""
    if depth > MAX_DEPTH:
        return True
    value = _decoded(value)
    if isinstance(value, list):
        return any(holds_call(item, depth + 1) for item in value)
    if isinstance(value, dict):
        return _is_call(value) or any(key_holds_call(key, inner, depth + 1) for key, inner in value.items())
    return False


def _decoded(value: Json) -> Json:
    return parse_result(value) if isinstance(value, str) and value.startswith(("[", "{")) else value


def _is_call(item: JsonObject) -> bool:
    kind = str(item.get("type"))
    if item.get("role") == "tool" or CALL_NAME.search(kind) or kind.endswith("_call") or "toolCallId" in item:
        return True
    keys = {key.replace("_", "").lower(): value for key, value in item.items()}
    if not any(isinstance(keys.get(key), str) for key in NAME_KEYS):
        return False
    if "tool" in keys or "toolname" in keys or not ARGUMENT_KEYS.isdisjoint(keys):
        return True
    return any(isinstance(keys.get(key), dict) and not _is_schema(keys[key]) for key in SCHEMA_OR_ARGUMENT_KEYS)


def _is_schema(value: JsonObject) -> bool:
    return "properties" in value or value.get("type") == "object"
