"""Finds the messages in a span's input or output, however a framework has nested them."""

from collections.abc import Iterator
from typing import NamedTuple

from gatewright.runs import Call, Json, JsonObject, Message, parse_result
from gatewright.runs.json_values import as_text
from gatewright.runs.messages import MessageReader, is_message, keys_with_calls, tool_output
from gatewright.runs.messages.forms import langchain

__all__ = ["LastTurn", "SpanMessages", "tool_output"]

HOLDER_KEYS = (
    "message",
    "messages",
    "generations",
    "choices",
    "candidates",
    "contents",
    "output",
    "input",
    "inputs",
    "outputs",
    "update",
)
"""The keys under which a framework's object may hold messages."""
PROSE_ROLES = ("tool-call", "tool-response")
"""smolagents retells its calls in prose. The calls themselves are on other spans."""


class LastTurn(NamedTuple):
    """A conversation, divided at its last user message."""

    before: list[Message]
    user: Message | None
    after: list[Message]


class SpanMessages(MessageReader):
    """The messages in a span's input or output. Results whose calls were made before they begin are kept too."""

    def __init__(self, value: Json, role: str) -> None:
        """Read the value. What has no role of its own is given `role`."""
        super().__init__()
        value = parse_result(value)
        self.is_cut = isinstance(value, str) and value.startswith(("[{", '{"'))
        """Some of the value could not be read."""
        if self.is_cut:
            return
        for item in self._items_in(value, role):
            if not _is_no_message(item):
                self.add(item)

    def last_turn(self) -> LastTurn:
        """Divide the messages at the user's last. If the user said nothing, only system messages count as before."""
        messages = self.messages
        for index in reversed(range(len(messages))):
            if messages[index].role == "user":
                return LastTurn(messages[:index], messages[index], messages[index + 1 :])
        return LastTurn([m for m in messages if m.role == "system"], None, [m for m in messages if m.role != "system"])

    def answered_calls(self) -> list[Call]:
        """Return the calls of the last turn that have a result."""
        calls = [call for message in self.last_turn().after for call in message.calls if call.ok is not None]
        return calls + self.orphans

    def _count_orphan(self, orphan: Call) -> None:
        """Leave the result in `orphans` alone, since its call may be on another span."""

    def _skip_message(self, name: object) -> None:
        super()._skip_message(name)
        self.is_cut = True

    def _items_in(self, value: Json, role: str) -> Iterator[Json]:
        """Yield the messages in a value. A key beside them that seems to hold calls is noted as unread."""
        if langchain.is_pair(value):
            yield value
        elif isinstance(value, list):
            for inner in value:
                yield from self._items_in(inner, role)
        elif isinstance(value, dict):
            yield from self._items_in_object(value, role)
        elif value is not None:
            yield {"role": role, "content": as_text(value)}

    def _items_in_object(self, value: JsonObject, role: str) -> Iterator[Json]:
        holder = next((key for key in HOLDER_KEYS if value.get(key)), None)
        is_typed_item = "type" in value and holder not in ("message", "messages", "generations", "choices")
        if is_typed_item or is_message(value) or "toolName" in value:
            yield value
            return
        if holder is None and isinstance(value.get("content"), dict) and "parts" in value["content"]:
            holder = "content"  # Gemini's candidates and ADK's events hold a whole message there.
        if holder is None and not value.keys().isdisjoint(("content", "parts", "tool_calls")):
            yield value | {"role": role}
            return
        others = {key: inner for key, inner in value.items() if key != holder and key not in HOLDER_KEYS}
        for name in keys_with_calls(others):
            self.note_unread(name)
        if holder:
            yield from self._items_in(value[holder], role)


def _is_no_message(item: Json) -> bool:
    """Say whether an item is smolagents' prose, or a tool's definition that LangChain passes off as a message."""
    if not isinstance(item, dict):
        return False
    content = item.get("content")
    is_definition = item.get("role") == "tool" and isinstance(content, dict) and content.get("type") == "function"
    return is_definition or item.get("role") in PROSE_ROLES
