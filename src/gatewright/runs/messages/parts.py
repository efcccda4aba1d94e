"""Reads the content and the other keys of one message into pieces, whatever their form."""

from gatewright.runs.json_values import Json, JsonObject
from gatewright.runs.messages import harmless
from gatewright.runs.messages.forms import FIELD_READERS, MESSAGE_KEY_READERS, gemini, part_reader
from gatewright.runs.messages.pieces import (
    ERROR_KEYS,
    ID_KEYS,
    MALFORMED,
    NAME_KEYS,
    OUTPUT_KEYS,
    Answer,
    Approval,
    Nested,
    Piece,
    ReadPieces,
    Retold,
    Unread,
    answer_in,
    read_call,
    unknown_keys,
)
from gatewright.runs.messages.shapes import CALL_NAME, holds_call

CONTENT_KEYS = ("parts", "content", "items", "contents")
"""The keys that hold a message's content. Where a message has several, the later ones retell the first."""
KNOWN_KEYS = harmless.MESSAGE_KEYS.union(CONTENT_KEYS, MESSAGE_KEY_READERS, ["additional_kwargs"])
KNOWN_TOOL_KEYS = harmless.MESSAGE_KEYS.union(
    CONTENT_KEYS, ID_KEYS, NAME_KEYS, OUTPUT_KEYS, ERROR_KEYS, ["additional_kwargs", "artifact", "tool_messages"]
)


def message_pieces(message: JsonObject) -> list[Piece]:
    """Return what a message of the user, the assistant or the system holds."""
    pieces: list[Piece] = []
    for key in CONTENT_KEYS:
        if message.get(key):
            account = content_pieces(message[key])
            pieces += [Retold(account)] if pieces else account
    for key, read in MESSAGE_KEY_READERS.items():
        if message.get(key):
            pieces.append(Retold(_attempt(read, key, message[key])))
    if extra := message.get("additional_kwargs"):  # LangChain keeps the provider's own keys here.
        pieces.append(Retold(_attempt(message_pieces, "additional_kwargs", extra)))
    kind = message.get("type")
    if kind and str(kind) not in harmless.MESSAGE_TYPES:
        pieces.append(Unread(kind, message))
    return pieces + _unknown_message_keys(message, KNOWN_KEYS)


def tool_message_pieces(message: JsonObject) -> list[Piece]:
    """Return the results in a tool's message: those that its parts wrap, or else its whole content as one."""
    unread = _unknown_message_keys(message, KNOWN_TOOL_KEYS)
    if "tool_messages" in message:  # tau2-bench bundles the results of calls that were made together.
        return _attempt(_bundled_pieces, "tool_messages", message["tool_messages"] or []) + unread
    content = next(filter(None, map(message.get, CONTENT_KEYS)), None)
    whole = answer_in(message if content is None else message | {"content": content})
    pieces = content_pieces(content) if isinstance(content, list) else []
    if not any(isinstance(piece, Answer | Approval) for piece in pieces):
        return [whole, *unread]
    for piece in pieces:
        if isinstance(piece, Answer):
            piece.id = piece.id or whole.id
            piece.name = piece.name or whole.name
            piece.failed |= whole.failed
    return [piece for piece in pieces if not isinstance(piece, str)] + unread


def content_pieces(content: Json) -> list[Piece]:
    """Return what some content holds. It may be text, one part, or a list of them."""
    if isinstance(content, str):
        return [content]
    if isinstance(content, list):
        return [piece for part in content if part for piece in content_pieces(part)]
    if isinstance(content, dict):
        return _part_pieces(content)
    return [Unread("content", content)] if content else []


def _unknown_message_keys(message: JsonObject, known: frozenset[str]) -> list[Piece]:
    """Name each key of a message that is not known, or that is harmless as a rule but holds a call here."""
    unread: list[Piece] = [
        Unread(key, message[key]) for key in harmless.UNLESS_CALLS if key in message and holds_call(message[key])
    ]
    if known.issuperset(message):
        return unread
    return unread + unknown_keys({key: value for key, value in message.items() if not _is_own_label(key, value)}, known)


def _is_own_label(key: str, value: Json) -> bool:
    if isinstance(value, list | dict) or not harmless.OWN_LABEL.fullmatch(key):
        return False
    return not (CALL_NAME.search(key) or holds_call(value))


def _bundled_pieces(messages: list[JsonObject]) -> list[Piece]:
    return [piece for message in messages for piece in tool_message_pieces(message)]


def _part_pieces(part: JsonObject) -> list[Piece]:
    kind = part.get("type") or part.get("content_type")
    if kind is None:
        return _untyped_pieces(part)
    if not isinstance(kind, str):
        return [Unread("type", part)]
    if kind in harmless.PARTS:
        return []
    read = part_reader(kind)
    return _attempt(read, kind, part) if read else [Unread(kind, part)]


def _untyped_pieces(part: JsonObject) -> list[Piece]:
    if "toolName" in part and "toolCallId" in part and not ("output" in part or "result" in part):
        return read_call(part)  # The Vercel AI SDK leaves out a call's type in its spans.
    if part.keys() == {"content"}:
        return content_pieces(part["content"])
    pieces: list[Piece] = []
    for key, value in gemini.without_thought(part).items():
        if value and key not in harmless.FIELDS:
            read = FIELD_READERS.get(key)
            pieces += _attempt(read, key, value) if read else [Unread(key, part)]
    return pieces


def _attempt(read: ReadPieces, name: str, value: Json) -> list[Piece]:
    """Read a value, and any content that it wraps. A value that is not in the reader's shape is unread."""
    try:
        pieces = read(value)
    except MALFORMED:
        return [Unread(name, value)]
    unwrapped: list[Piece] = []
    for piece in pieces:
        unwrapped += content_pieces(piece.content) if isinstance(piece, Nested) else [piece]
    return unwrapped
