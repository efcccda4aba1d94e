"""Messages as frameworks write them in traces, brought into the forms that `runs.messages` reads."""

from typing import Any

from gatewright.runs import Call, Message, parse_result
from gatewright.runs.json_values import as_text
from gatewright.runs.messages import MessageReader

LANGCHAIN_ROLES = {
    "human": "user",
    "ai": "assistant",
    "AIMessageChunk": "assistant",
    "tool": "tool",
    "system": "system",
}
HOLDERS = ("messages", "generations", "choices", "output", "input", "inputs", "outputs")
PROSE_ROLES = ("tool-call", "tool-response")
"""smolagents retells its calls in prose. The calls themselves are on other spans."""


class Reading(MessageReader):
    """A part of a conversation. It keeps results whose calls were made before it began."""

    def __init__(self, value: Any, role: str) -> None:
        super().__init__()
        value = parse_result(value)
        self.cut = isinstance(value, str) and value.startswith(("[{", '{"'))
        """Some of it could not be read."""
        for item in () if self.cut else _items(value, role):
            try:
                self.add(item)
            except (AttributeError, KeyError, TypeError):
                self.cut = True

    def split(self) -> tuple[list[Message], Message | None, list[Message]]:
        """What comes before the last user message, that message, and what follows it."""
        messages = self.messages
        for index in range(len(messages) - 1, -1, -1):
            if messages[index].role == "user":
                return messages[:index], messages[index], messages[index + 1 :]
        return [m for m in messages if m.role == "system"], None, [m for m in messages if m.role != "system"]

    def answered(self) -> list[Call]:
        """The calls of the last turn that have a result."""
        return [call for message in self.split()[2] for call in message.calls if call.ok is not None] + self.orphans


def tool_output(value: Any) -> tuple[Any, bool]:
    """A tool's result without the framework's wrapping, and whether that marks it as a failure."""
    value = parse_result(value)
    if isinstance(value, dict) and value.get("type") in ("tool", "function_result"):
        inner = value.get("data") or value
        return inner.get("content", inner.get("result")), inner.get("status") == "error"
    if (
        isinstance(value, list)
        and value
        and all(isinstance(p, dict) and p.keys() <= {"text", "json", "type"} and p.keys() - {"type"} for p in value)
    ):
        blocks = [block.get("text", block.get("json")) for block in value]
        return blocks[0] if len(blocks) == 1 else "\n".join(map(as_text, blocks)), False
    return value, False


def _items(value: Any, role: str) -> list[dict[str, Any]]:
    if isinstance(value, list):
        if len(value) == 2 and value[0] in ("user", "human", "assistant", "ai", "system"):
            return [{"role": value[0], "content": value[1]}]
        return [item for inner in value for item in _items(inner, role)]
    if not isinstance(value, dict):
        return [] if value is None else [{"role": role, "content": as_text(value)}]
    if "role" in value:
        return [] if value["role"] in PROSE_ROLES else _with_plain_parts(value)
    inner = value.get("kwargs") if "lc" in value else value.get("data") or value
    if isinstance(inner, dict) and (
        known := LANGCHAIN_ROLES.get(str(value.get("type")).replace("constructor", str(inner.get("type"))))
    ):
        return _with_plain_parts(inner | {"role": known})
    if "toolName" in value:
        return _with_plain_parts({"role": "assistant", "content": [value]})
    if "type" in value and "message" not in value:
        return [value]
    holder = next((key for key in ("message", *HOLDERS) if value.get(key)), None)
    if holder is None and ("content" in value or "tool_calls" in value):
        return _with_plain_parts(value | {"role": role})
    return _items(value[holder], role) if holder else []


def _with_plain_parts(message: dict[str, Any]) -> list[dict[str, Any]]:
    key = "parts" if "parts" in message else "content"
    content = message.get(key)
    if isinstance(content, list):
        message[key] = [
            part if isinstance(part, str) or part.get("type") == "text" else _part(part) for part in content if part
        ]
    elif isinstance(content, dict) and message["role"] == "tool" and content.get("type") == "function":
        return []  # LangChain passes tool definitions off as messages.
    return [message]


def _part(part: dict[str, Any]) -> dict[str, Any]:
    """From the forms of Gemini, Bedrock, the Vercel AI SDK and azure-ai-projects."""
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
        named = {"id": part.get("toolCallId"), "name": part["toolName"]}
        if kind == "tool-result":
            output = part.get("output", part.get("result"))
            return named | {
                "type": "tool_result",
                "result": output.get("value", output) if isinstance(output, dict) else output,
            }
        return part | named | {"type": "tool_call"}
    return {"type": "thinking"} if part.get("thought") else part
