"""LangChain's messages, as `model_dump`, `dumpd` and `messages_to_dict` write them, or as (role, text) pairs."""

from gatewright.runs.json_values import Json, JsonObject
from gatewright.runs.messages.forms.openai_chat import read_tool_calls
from gatewright.runs.messages.pieces import Form, Nested, Piece, read_call

ROLES = {"human": "user", "ai": "assistant", "system": "system", "tool": "tool", "function": "tool"}
"""The role that each type of message stands for."""
PAIR_ROLES = ("user", "human", "assistant", "ai", "system")


def is_pair(value: Json) -> bool:
    return isinstance(value, list) and len(value) == 2 and value[0] in PAIR_ROLES


def unwrap(value: JsonObject) -> JsonObject | None:
    """Return a serialised message as a flat one with a role. Return None for anything else."""
    kind = value.get("type")
    wrapper = {}
    if kind == "constructor" and isinstance(value.get("kwargs"), dict) and isinstance(value.get("id"), list):
        kind = "".join(map(str, value["id"][-1:]))  # The class's name is there even where its type is not.
        wrapper = _without(value, "kwargs", "lc", "id")
        value = value["kwargs"]
    elif isinstance(value.get("data"), dict):
        wrapper = _without(value, "data")
        value = value["data"]
    name = str(kind).removesuffix("Chunk").removesuffix("Message").lower()
    role = value.get("role") if name == "chat" else ROLES.get(name)
    if role is None or (name == "function" and "content" not in value):  # A call has the type `function` too.
        return None
    return wrapper | value | {"role": role, "type": None}


def _without(value: JsonObject, *keys: str) -> JsonObject:
    return {key: inner for key, inner in value.items() if key not in keys}


def _as_failed(call: JsonObject) -> JsonObject:
    """Mark a call whose arguments LangChain could not parse. It never ran, but an attempt counts."""
    return call | {"error": call.get("error") or "The call was not valid."}


def _read_invalid_calls(calls: Json) -> list[Piece]:
    return read_tool_calls([_as_failed(call) for call in calls])


def _read_invalid_call(call: JsonObject) -> list[Piece]:
    return read_call(_as_failed(call))


def _read_provider_part(part: JsonObject) -> list[Piece]:
    return [Nested(part["value"])]


def _read_provider_items(items: Json) -> list[Piece]:
    return [Nested(items)]


FORM = Form(
    parts={
        "invalid_tool_call": _read_invalid_call,
        "tool_call_chunk": read_call,
        "non_standard": _read_provider_part,
    },
    message_keys={
        "invalid_tool_calls": _read_invalid_calls,
        "tool_call_chunks": read_tool_calls,
        "tool_outputs": _read_provider_items,
    },
)
