"""Messages as frameworks write them in traces, brought into the forms that `runs.messages` reads."""

from typing import NamedTuple

from gatewright.runs import Call, Json, JsonObject, Message, parse_result
from gatewright.runs.json_values import as_text
from gatewright.runs.messages import MessageReader

LANGCHAIN_ROLES = {
    "human": "user",
    "ai": "assistant",
    "AIMessageChunk": "assistant",
    "tool": "tool",
    "system": "system",
}
HOLDER_KEYS = ("message", "messages", "generations", "choices", "output", "input", "inputs", "outputs")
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
        for item in _chat_items(value, role):
            try:
                self.add(item)
            except (AttributeError, KeyError, TypeError):
                self.is_cut = True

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


def tool_output(value: Json) -> tuple[Json, bool]:
    """Return a tool's result without the framework's wrapping, and whether the wrapping marks it as a failure."""
    value = parse_result(value)
    if isinstance(value, dict) and value.get("type") in ("tool", "function_result"):
        inner = value.get("data") or value
        return inner.get("content", inner.get("result")), inner.get("status") == "error"
    if isinstance(value, list) and value and all(map(_is_content_block, value)):
        blocks = [block.get("text", block.get("json")) for block in value]
        result = blocks[0] if len(blocks) == 1 else "\n".join(map(as_text, blocks))
        return result, False
    return value, False


def _is_content_block(part: Json) -> bool:
    return isinstance(part, dict) and part.keys() <= {"text", "json", "type"} and ("text" in part or "json" in part)


def _chat_items(value: Json, role: str) -> list[JsonObject]:
    """Find the messages in a value, however a framework has nested them, and return them in a known form."""
    if isinstance(value, list):
        if len(value) == 2 and value[0] in ("user", "human", "assistant", "ai", "system"):
            return [{"role": value[0], "content": value[1]}]
        return [item for inner in value for item in _chat_items(inner, role)]
    if not isinstance(value, dict):
        return [] if value is None else [{"role": role, "content": as_text(value)}]
    if "role" in value:
        return [] if value["role"] in PROSE_ROLES else _with_plain_parts(value)
    if message := _langchain_message(value):
        return _with_plain_parts(message)
    if "toolName" in value:
        return _with_plain_parts({"role": "assistant", "content": [value]})
    if "type" in value and "message" not in value:
        return [value]
    holder = next((key for key in HOLDER_KEYS if value.get(key)), None)
    if holder is None and ("content" in value or "tool_calls" in value):
        return _with_plain_parts(value | {"role": role})
    return _chat_items(value[holder], role) if holder else []


def _langchain_message(value: JsonObject) -> JsonObject | None:
    """Return a message that LangChain serialised, with its role. Return None for anything else."""
    inner = value.get("kwargs") if "lc" in value else (value.get("data") or value)
    if not isinstance(inner, dict):
        return None
    kind = inner.get("type") if value.get("type") == "constructor" else value.get("type")
    role = LANGCHAIN_ROLES.get(str(kind))
    return inner | {"role": role} if role else None


def _with_plain_parts(message: JsonObject) -> list[JsonObject]:
    """Return a list of the message, with its parts in a known form. The list is empty if it is no real message."""
    key = "parts" if "parts" in message else "content"
    content = message.get(key)
    if isinstance(content, list):
        message[key] = [
            part if isinstance(part, str) or part.get("type") == "text" else _plain_part(part)
            for part in content
            if part
        ]
    elif isinstance(content, dict) and message["role"] == "tool" and content.get("type") == "function":
        return []  # LangChain passes tool definitions off as messages.
    return [message]


def _plain_part(part: JsonObject) -> JsonObject:
    """Convert a part of a message from the forms of Gemini, Bedrock, the Vercel AI SDK and azure-ai-projects."""
    kind = part.get("type")
    if kind == "tool_call" and isinstance(part.get("content"), dict):  # A tool that the service ran.
        return {"id": part.get("id"), **part["content"], "type": part["content"].get("type") or kind}
    if kind == "tool_call_response":
        key = "response" if "response" in part else "result"
        return part | {key: tool_output(part.get(key))[0]}
    if call := part.get("function_call") or part.get("functionCall") or part.get("toolUse") or part.get("tool_call"):
        return {"id": call.get("toolUseId"), **call, "type": "tool_call"}
    if answer := part.get("function_response") or part.get("functionResponse") or part.get("tool_call_output"):
        return {**answer, "type": "tool_result"}
    if answer := part.get("toolResult"):
        result = tool_output(answer.get("content"))[0]
        return {"type": "tool_result", "id": answer.get("toolUseId"), "result": result, "status": answer.get("status")}
    if "toolName" in part:
        return _vercel_part(part)
    return {"type": "thinking"} if part.get("thought") else part


def _vercel_part(part: JsonObject) -> JsonObject:
    named = {"id": part.get("toolCallId"), "name": part["toolName"]}
    if part.get("type") != "tool-result":
        return part | named | {"type": "tool_call"}
    output = part.get("output", part.get("result"))
    result = output.get("value", output) if isinstance(output, dict) else output
    return named | {"type": "tool_result", "result": result}
