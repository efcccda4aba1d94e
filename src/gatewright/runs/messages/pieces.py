"""The pieces that every form of message is read into, and the readers of them that the forms share."""

from collections.abc import Callable, Mapping
from typing import NamedTuple, TypeAlias

from msgspec import Struct

from gatewright.runs.json_values import Json, JsonObject, first_value, parse_arguments
from gatewright.runs.messages import harmless
from gatewright.runs.messages.results import from_blocks, record_result
from gatewright.runs.run import Call

ID_KEYS = ("tool_call_id", "call_id", "toolCallId", "tool_use_id", "toolUseId", "callId", "id")
NAME_KEYS = ("name", "toolName", "tool_name", "function")
ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "action", "operation")
OUTPUT_KEYS = ("tool_result", "output", "result", "response", "content")
ERROR_KEYS = ("error", "errorText", "exception", "parse_error", "is_error", "isError")
TEXT_KEYS = ("text", "content", "refusal")
FAILED_STATUSES = ("error", "failed")

KNOWN_CALL_KEYS = harmless.CALL_KEYS.union(ID_KEYS, NAME_KEYS, ARGUMENT_KEYS, OUTPUT_KEYS, ERROR_KEYS)
KNOWN_RESULT_KEYS = harmless.RESULT_KEYS.union(ID_KEYS, NAME_KEYS, OUTPUT_KEYS, ERROR_KEYS)
KNOWN_TEXT_KEYS = harmless.TEXT_KEYS.union(TEXT_KEYS)


class Answer(Struct, gc=False):
    """A tool's result, which has yet to be matched with its call."""

    id: str | None
    name: str | None
    result: Json
    failed: bool = False


class Approval(Struct):
    """A person's decision on a call that was waiting for one."""

    id: str | None
    approved: bool


class Retold(Struct):
    """A second account of a message's calls. Only those that the first account lacks are new."""

    pieces: "list[Piece]"


class Nested(Struct):
    """Content that a part only wraps."""

    content: Json


class NextStep(Struct):
    """The point within one message at which the model was called again."""


class Unread(Struct):
    """A key, part or role that was not understood, with what it holds."""

    name: object
    value: Json


Piece: TypeAlias = str | Call | Answer | Approval | Retold | Nested | NextStep | Unread
"""One thing that a message holds. A string is something said."""
ReadPieces: TypeAlias = Callable[[Json], list[Piece]]
"""A function that reads one value. It raises one of MALFORMED if the value is not in the shape that it expects."""
MALFORMED = (AttributeError, KeyError, TypeError)


class Form(NamedTuple):
    """The readers of what one library writes."""

    parts: Mapping[str, ReadPieces] = {}
    """The reader of each type of part. It is given the whole part."""
    fields: Mapping[str, ReadPieces] = {}
    """The reader of each key of a part that has no type. It is given the key's value."""
    message_keys: Mapping[str, ReadPieces] = {}
    """The reader of each key that a message may have beside its content. It is given the key's value."""


def unknown_keys(item: JsonObject, known: frozenset[str]) -> list[Piece]:
    """Name each key that is not known and holds something."""
    if known.issuperset(item):
        return []
    return [Unread(key, value) for key, value in item.items() if value and key not in known]


def read_text(part: JsonObject) -> list[Piece]:
    text = next(filter(None, map(part.get, TEXT_KEYS)), "")
    if isinstance(text, dict):  # The Assistants API puts annotations beside the text.
        text = text["value"]
    if isinstance(text, list):
        raise TypeError
    return [str(text), *unknown_keys(part, KNOWN_TEXT_KEYS)]


def read_call(item: JsonObject, tool_type: str = "function") -> list[Piece]:
    """Read a call whose name and arguments lie side by side. It may bring its own result, or its own error."""
    name = _first_filled(item, NAME_KEYS)
    unread = unknown_keys(item, KNOWN_CALL_KEYS)
    if not (isinstance(name, str) and name.strip()):
        return unread or [Unread(item.get("type") or "tool_call", item)]
    arguments = parse_arguments(first_value(item, ARGUMENT_KEYS))
    call = Call(name.strip(), arguments, id=id_of(item), type=str(tool_type))
    answer = answer_in(item)
    has_ended = tool_type != "function" and item.get("status") == "completed"
    if has_ended or answer.failed or answer.result not in (None, ""):
        record_result(call, answer.result, answer.failed)
    return [call, *unread]


def read_result(item: JsonObject) -> list[Piece]:
    return [answer_in(item), *unknown_keys(item, KNOWN_RESULT_KEYS)]


def answer_in(item: JsonObject) -> Answer:
    """Return the result that a part or a tool's message holds. An error with no result stands for the result."""
    result = from_blocks(first_value(item, OUTPUT_KEYS))
    error = _first_filled(item, ERROR_KEYS)
    if error and error is not True and not result:
        result = error
    name = _first_filled(item, NAME_KEYS)
    failed = bool(error) or item.get("status") in FAILED_STATUSES
    return Answer(id_of(item), name.strip() if isinstance(name, str) else None, result, failed)


def id_of(item: JsonObject) -> str | None:
    """Return the id of the call that an item makes or answers."""
    for key in ID_KEYS:
        if item.get(key) not in (None, ""):
            return str(item[key])
    return None


def _first_filled(item: JsonObject, keys: tuple[str, ...]) -> Json:
    return next(filter(None, map(item.get, keys)), None)
