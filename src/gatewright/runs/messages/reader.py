"""Joins the pieces of chat messages into a conversation, in which each tool's result is on its call."""

from typing import Literal

from gatewright.errors import InputError, quoted
from gatewright.runs.json_values import Json, JsonObject, parse_arguments
from gatewright.runs.messages import harmless
from gatewright.runs.messages.forms import langchain, part_reader, pydantic_ai
from gatewright.runs.messages.ledger import Ledger, absorb
from gatewright.runs.messages.parts import content_pieces, message_pieces, tool_message_pieces
from gatewright.runs.messages.pieces import Answer, Approval, NextStep, Piece, Retold, Unread
from gatewright.runs.messages.shapes import CALL_MARKUP, CALL_NAME, key_holds_call, safe_name
from gatewright.runs.run import Call, Message

Speaker = Literal["system", "user", "assistant"]
SPEAKERS: dict[str, Speaker] = {
    **dict.fromkeys(("assistant", "ai", "model", "agent"), "assistant"),
    **dict.fromkeys(("user", "human"), "user"),
    **dict.fromkeys(("system", "developer"), "system"),
}
TOOL_ROLES = ("tool", "function")
PLAIN_KEYS = frozenset({"role", "content", "tool_calls"})
PLAIN_TOOL_KEYS = frozenset({"role", "content", "tool_call_id", "name"})
PLAIN_CALL_KEYS = frozenset({"id", "type", "function"})
BUNDLE_OF_CALLS = "multi_tool_use.parallel"
"""The tool that OpenAI's models sometimes invent, whose arguments hold the real calls."""
NAMELESS_RESULT = "tool_result"
"""The name in `unread` of a result that has no call, and does not say which tool gave it."""


def read_messages(items: Json) -> "MessageReader":
    """Read a list of chat messages. Return the reader, which has the messages and names what it could not read."""
    reader = MessageReader()
    reader.extend(items)
    return reader


def parse_messages(items: Json) -> list[Message]:
    """Read the messages of a case. Refuse them if something that was not understood could hide a call or a result."""
    reader = read_messages(items)
    if reader.suspect:
        raise InputError(
            f"`messages` has {quoted(', '.join(reader.suspect))}, which is not understood and could hide a call or a "
            "result. Write it in OpenAI's form, or remove it."
        )
    return reader.messages


def is_message(item: JsonObject) -> bool:
    """Say whether an object is one chat message in any form, or one item of the Responses API."""
    kind = item.get("type")
    if "role" in item or (kind and langchain.unwrap(item) and not item.keys().isdisjoint(("content", "data", "lc"))):
        return True
    return _is_known_type(kind) or pydantic_ai.is_exchange(item)


class MessageReader:
    """Reads chat messages one at a time. Nothing is skipped: what is not understood is named in `unread`."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.orphans: list[Call] = []
        """The results of calls that are not among the messages."""
        self.unread: list[str] = []
        """The names of the parts and keys that were not understood."""
        self.suspect: list[str] = []
        """The names in `unread` that stand for a whole message, or for something shaped like a call or a result."""
        self.lacks_reply = False
        """Whether the last thing that the agent said may be in something that was not understood."""
        self._ledger = Ledger()
        self._step = 0
        self._open: Message | None = None
        """The assistant's message that further calls join. A result or a new message closes it."""

    def extend(self, items: Json) -> None:
        if not isinstance(items, list):
            raise InputError(f"`messages` must be a list, not {type(items).__name__}.")
        for item in items:
            self.add(item)

    def add(self, item: Json) -> None:
        """Read one message, or one item of the Responses API."""
        if not isinstance(item, dict):
            if langchain.is_pair(item):
                self.add({"role": item[0], "content": item[1]})
            else:
                self._skip_message(type(item).__name__)
        elif not self._add_plain(item):
            try:
                self._add_any(item)
            except RecursionError:
                self._skip_message("content")

    def take(self) -> tuple[list[Message], list[str]]:
        """Remove and return the messages so far, and what was unread in them. Their calls can still get results."""
        taken = self.messages, self.unread
        self.messages = []
        self.unread = []
        self.lacks_reply = False
        self._open = None
        return taken

    def note_unread(self, name: object) -> None:
        _add_name(self.unread, name)

    def _add_plain(self, item: JsonObject) -> bool:
        """Add the message if it is in the plainest Chat Completions form, as most are. This only saves time."""
        role = item.get("role")
        text = item.get("content")
        if not (text is None or type(text) is str):
            return False
        if role == "tool":
            call_id = item.get("tool_call_id")
            if not (type(call_id) is str and item.keys() <= PLAIN_TOOL_KEYS and type(item.get("name", "")) is str):
                return False
            self._add_answer(Answer(call_id, item.get("name", "").strip() or None, text))
            return True
        if not item.keys() <= PLAIN_KEYS:
            return False
        if role == "user" and "tool_calls" not in item:
            self._begin("user").text = text or ""
            return True
        calls = _plain_calls(item.get("tool_calls") or []) if role == "assistant" else None
        if calls is None:
            return False
        self._begin("assistant")
        self._add_text(text)
        for call in calls:
            self._add_call(call)
        return True

    def _add_any(self, item: JsonObject) -> None:
        if pydantic_ai.is_exchange(item):
            self.extend(pydantic_ai.split(item))
            return
        if item.get("role") is None:
            item = langchain.unwrap(item) or item
        role = item.get("role")
        if role is None or _is_item_with_a_role(item):
            self._add_item(item | {"role": None})
            return
        role = role.strip().lower() if isinstance(role, str) else ""
        if role in TOOL_ROLES:
            self._add_pieces("user", tool_message_pieces(item))
        elif role in SPEAKERS:
            self._add_message(SPEAKERS[role], message_pieces(item))
        else:
            self._skip_message("role")  # The role itself may be a person's name.

    def _add_item(self, item: JsonObject) -> None:
        """Add an item that has no role. A call joins the assistant's last message, unless a result came between."""
        if not (_is_known_type(item.get("type")) or "toolName" in item):
            self._skip_message(item.get("type") or next(iter(item)))
            return
        pieces = content_pieces(item)
        if any(isinstance(piece, str) for piece in pieces):
            self._open = None
        self._add_pieces("assistant", pieces)
        if self._open and any(call.ok is not None for call in self._open.calls):
            self._open = None

    def _add_message(self, speaker: Speaker, pieces: list[Piece]) -> None:
        self._open = None
        count = len(self.messages)
        self._add_pieces(speaker, pieces)
        if len(self.messages) == count and not any(isinstance(piece, Answer | Approval) for piece in pieces):
            self._begin(speaker)
        ends_in_words = len(self.messages) > count and self.messages[-1].text
        if speaker == "assistant" and not ends_in_words and any(isinstance(piece, Unread) for piece in pieces):
            self.lacks_reply = True

    def _add_pieces(self, speaker: Speaker, pieces: list[Piece]) -> None:
        """Add what one message holds. What the user says comes after any results that came with it."""
        said = []
        for piece in _without_repeats(pieces):
            if isinstance(piece, str):
                if speaker == "assistant":
                    self._add_text(piece)
                else:
                    said.append(piece)
            elif isinstance(piece, Call) and speaker != "assistant":
                self._add_unread(Unread("tool_calls", [piece]))  # Only the assistant is known to make calls.
            else:
                self._add_piece(piece)
        if said:
            self._begin(speaker).text = "\n".join(said)

    def _add_piece(self, piece: Piece) -> None:
        match piece:
            case Call():
                self._add_call(piece)
            case Answer():
                self._add_answer(piece)
            case Approval():
                self._ledger.decide(piece)
            case NextStep():
                self._open = None
            case Unread():
                self._add_unread(piece)

    def _begin(self, speaker: Speaker) -> Message:
        message = Message(speaker)
        self.messages.append(message)
        self._open = message if speaker == "assistant" else None
        return message

    def _add_text(self, text: str | None) -> None:
        """Add to what the assistant says. Words that follow a call's result begin a new message."""
        if not text:
            return
        if CALL_MARKUP.search(text):
            self.note_unread("tool_call")
        message = self._open
        if message is None or (message.calls and message.calls[-1].ok is not None):
            message = self._begin("assistant")
        message.text = f"{message.text}\n{text}" if message.text else text
        self.lacks_reply = False

    def _add_call(self, call: Call) -> None:
        if call.name == BUNDLE_OF_CALLS:
            self.note_unread(call.name)
        if self._ledger.completes_approved(call):
            self._open = None
            return
        self._place(call)
        self._ledger.add(call)

    def _place(self, call: Call) -> None:
        message = self._open or self._begin("assistant")
        if not message.calls:
            self._step += 1
        call.step = self._step
        message.calls.append(call)

    def _add_answer(self, answer: Answer) -> None:
        self._open = None
        if orphan := self._ledger.answer(answer):
            self.orphans.append(orphan)
            self._count_orphan(orphan)

    def _count_orphan(self, orphan: Call) -> None:
        """Count a result that has no call as a call, since only a call could have brought it."""
        if orphan.name:
            self._place(orphan)
            self._open = None
        else:
            self.note_unread(NAMELESS_RESULT)

    def _add_unread(self, unread: Unread) -> None:
        self.note_unread(unread.name)
        name = str(unread.name)
        if CALL_NAME.search(name) or key_holds_call(name, unread.value):
            _add_name(self.suspect, unread.name)

    def _skip_message(self, name: object) -> None:
        """Note a whole message that was not understood. It could be anyone's, and hold anything."""
        self.note_unread(name)
        _add_name(self.suspect, name)
        self.lacks_reply = True
        self._open = None


def _is_known_type(kind: Json) -> bool:
    return isinstance(kind, str) and (kind in harmless.PARTS or part_reader(kind) is not None)


def _is_item_with_a_role(item: JsonObject) -> bool:
    """Say whether something that has a role is a call or a list of tools, and not a message."""
    kind = item.get("type")
    if kind == "additional_tools":
        return True
    return kind in ("function_call", "tool_use") and item["role"] == "assistant" and not item.get("content")


def _add_name(names: list[str], name: object) -> None:
    if safe_name(name) not in names:
        names.append(safe_name(name))


def _plain_calls(items: Json) -> list[Call] | None:
    """Read calls that have an id, a name, arguments and nothing else. Return None if any is different."""
    calls = []
    try:
        for item in items:
            function = item["function"]
            name = function["name"].strip()
            if not (name and len(function) == 2 and type(item["id"]) is str and item.keys() <= PLAIN_CALL_KEYS):
                return None
            calls.append(Call(name, parse_arguments(function["arguments"]), 0, item["id"] or None))
    except (AttributeError, KeyError, TypeError):
        return None
    return calls


def _without_repeats(pieces: list[Piece]) -> list[Piece]:
    """Flatten the second accounts among the pieces. Leave out their text and calls where the first has those."""
    kept: list[Piece] = []
    for piece in pieces:
        if not isinstance(piece, Retold):
            if piece != "":
                kept.append(piece)
            continue
        known_calls = [known for known in kept if isinstance(known, Call)]
        has_text = any(isinstance(known, str) for known in kept)
        for retold in _without_repeats(piece.pieces):
            if isinstance(retold, Call) and absorb(known_calls, retold):
                continue
            if not (has_text and isinstance(retold, str)):
                kept.append(retold)
    return kept
