"""Tells whether a value in no known form might hold a call, and gives unknown things names that are safe to show."""

import re
from collections.abc import Mapping

from gatewright.runs.failures import with_plain_keys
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
MODEL_SETTINGS = frozenset({"temperature", "top_p", "top_k", "max_tokens", "max_output_tokens", "seed", "stop"})
OUTCOME_KEYS = frozenset({"arguments", "result", "output", "toolcallid"})
"""The keys that a call may have, and a tool's definition never has."""
CALL_MARKUP = re.compile(
    r"<(?:\|?(?:tool|function).calls?[|>_]|function=|\|python_tag\||.tool.calls.begin)|\[TOOL_CALLS]"
)
"""The marks with which open models write a call into their text, where no server has taken it out."""
FIELD_NAME = re.compile(r"(?!.*\d{3})[a-z_$][A-Za-z0-9_.-]{0,63}")
"""A name as libraries give to their fields. People's names start with a capital, and ids have runs of digits."""
MAX_DEPTH = 20


def safe_name(name: object) -> str:
    """Return the name if it looks like a field's. Anything else may be a user's data, and is not repeated."""
    return name if isinstance(name, str) and FIELD_NAME.fullmatch(name) else "unnamed"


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
    if isinstance(value, dict) and all(isinstance(inner, int | float) for inner in value.values()):
        return False  # Counts, as under `tool_call_stats`.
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


def is_definition(tool: JsonObject) -> bool:
    """Say whether an entry in a list of tools defines a tool. Some libraries list the calls under that name."""
    keys = with_plain_keys(tool)
    return OUTCOME_KEYS.isdisjoint(keys) and ("description" in keys or ARGUMENT_KEYS.isdisjoint(keys))


def _decoded(value: Json) -> Json:
    return parse_result(value) if isinstance(value, str) and value.startswith(("[", "{")) else value


def _is_call(item: JsonObject) -> bool:
    kind = str(item.get("type"))
    if item.get("role") == "tool" or CALL_NAME.search(kind) or kind.endswith("_call") or "toolCallId" in item:
        return True
    keys = with_plain_keys(item)
    if not any(isinstance(keys.get(key), str) for key in NAME_KEYS):
        return False
    if "tool" in keys or "toolname" in keys or not ARGUMENT_KEYS.isdisjoint(keys):
        return True
    return any(
        isinstance(keys.get(key), dict) and not _is_schema_or_settings(keys[key]) for key in SCHEMA_OR_ARGUMENT_KEYS
    )


def _is_schema_or_settings(value: JsonObject) -> bool:
    return "properties" in value or value.get("type") == "object" or (bool(value) and MODEL_SETTINGS.issuperset(value))
