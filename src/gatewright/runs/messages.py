"""Chat messages in the forms of OpenAI (Chat Completions and Responses), Foundry and Anthropic.

A result goes to an unanswered call with its id, or else with its tool's name, latest step first: recorded ids
repeat and are sometimes absent. A form that might hide a call is refused, never skipped.
"""

from collections.abc import Iterable

from gatewright.errors import InputError
from gatewright.runs.json_values import Json, JsonObject, as_text, parse_arguments, parse_result
from gatewright.runs.run import Call, Message

ASSISTANT_ROLES = {"assistant", "ai", "model", "agent"}
RESULT_PARTS = {"tool_result", "tool_call_response"}
ARGUMENT_KEYS = ("arguments", "args", "input", "parameters", "action")
SCHEMA_KEYS = ("parameters", "input_schema", "inputSchema", "parameters_json_schema")
RESULT_KEYS = ("tool_result", "output", "result", "response", "content")


def parse_messages(items: Json) -> list[Message]:
    """Read a list of chat messages. Each tool's result is put on its call, and is no message of its own."""
    if not isinstance(items, list):
        raise InputError(f"`messages` must be a list, not {type(items).__name__}.")
    reader = MessageReader()
    for number, item in enumerate(items, 1):
        try:
            reader.add(item)
        except (AttributeError, KeyError, TypeError):
            raise InputError(f"Message {number} is not in OpenAI's or Foundry's form.") from None
    return reader.messages


def record_result(call: Call, result: Json, failed: bool = False) -> None:
    """Give a call its result. Text that starts with "Error", or an object with an `error`, is a failure."""
    call.result = result = parse_result(result)
    if isinstance(result, dict):
        problem = result.get("error")
    elif isinstance(result, str) and result[:6].lower() in ("error:", "error "):
        problem = result
    else:
        problem = None
    call.ok = not (failed or problem)
    if not call.ok:
        call.error = as_text(problem or result)


def to_openai(messages: Iterable[Message]) -> list[JsonObject]:
    """Write messages in the Chat Completions form, with ids that do not repeat."""
    items: list[JsonObject] = []
    for message in messages:
        item: JsonObject = {"role": message.role, "content": message.text}
        items.append(item)
        for call in message.calls:
            call_id = f"call_{len(items)}"
            function = {"name": call.name, "arguments": as_text(call.args)}
            item.setdefault("tool_calls", []).append({"id": call_id, "type": "function", "function": function})
            result = {"error": call.error} if call.result is None and call.error else call.result
            items.append({"role": "tool", "tool_call_id": call_id, "content": as_text(result)})
    return items


def flat_definition(tool: JsonObject) -> JsonObject:
    """Return a tool's name, description and parameters, from the form of OpenAI, Foundry or Anthropic."""
    tool = tool["function"] if isinstance(tool.get("function"), dict) else tool
    flat = {key: tool.get(key) for key in ("name", "description", "strict")}
    flat["parameters"] = parse_result(_first_value(tool, SCHEMA_KEYS))
    if isinstance(flat["parameters"], dict) and flat["parameters"].keys() == {"json"}:
        flat["parameters"] = flat["parameters"]["json"]
    return {key: value for key, value in flat.items() if value is not None}


class MessageReader:
    """Reads chat messages one at a time. An unknown form raises AttributeError, KeyError or TypeError."""

    def __init__(self) -> None:
        self.messages: list[Message] = []
        self.unanswered: list[Call] = []
        self.orphans: list[Call] = []
        """The results of calls that are not among the messages."""
        self.unread: list[str] = []
        """The names of the parts and keys that were not understood."""
        self.step = 0

    def add(self, item: JsonObject) -> None:
        role = item.get("role")
        if role in ASSISTANT_ROLES:
            self._add_assistant(item)
        elif role == "tool" or role == "function":
            self._add_tool_message(item)
        elif role == "user" or role == "human":
            self._add_user(item.get("content", item.get("parts")))
        elif role == "system" or role == "developer":
            self.messages.append(Message("system", _text(item.get("content", item.get("parts")))))
        elif role is None:
            self._add_responses_item(item)
        elif role != role.strip().lower():
            self.add(item | {"role": role.strip().lower()})
        else:
            raise TypeError

    def _add_user(self, content: Json) -> None:
        results = [part for part in _parts(content) if part.get("type") in RESULT_PARTS]
        for part in results:
            self._add_result_part(part, {})
        text = _text(content)
        if text or not results:
            self.messages.append(Message("user", text))

    def _add_assistant(self, item: JsonObject) -> None:
        content = item.get("content", item.get("parts"))
        asked = item.get("tool_calls") or []
        if not asked and item.get("function_call"):
            asked = [item["function_call"]]
        if isinstance(content, list):
            in_parts = [part for part in _parts(content) if _is_call(part.get("type", ""))]
            ids = {call.get("id") for call in asked} - {None}
            asked = [*asked, *(part for part in in_parts if part.get("id") not in ids)]
        message = Message("assistant", _text(content) or item.get("refusal") or "")
        self.messages.append(message)
        if asked:
            self.step += 1
            message.calls = [self._read_call(call) for call in asked]

    def _add_responses_item(self, item: JsonObject) -> None:
        """Add an item of OpenAI's Responses API, which has a type and no role."""
        kind = item["type"]
        if kind.endswith("_call_output"):
            self._add_result_part(item, {})
        elif _is_call(kind):
            # Each call is an item of its own: it joins the message before it unless a result came between.
            last = self.messages[-1] if self.messages else None
            if last is None or last.role != "assistant" or any(call.ok is not None for call in last.calls):
                last = Message("assistant")
                self.messages.append(last)
            if not last.calls:
                self.step += 1
            last.calls.append(self._read_call(item))
        elif kind not in ("reasoning", "mcp_list_tools", "mcp_approval_response", "item_reference"):
            raise TypeError

    def _read_call(self, item: JsonObject) -> Call:
        """Make a call, and await its result. A hosted tool, which the model's service runs, may bring its own."""
        item = item.get("tool_call") or item
        kind = item.get("type") or "function"
        inner = item.get("function") or item.get("custom") or item
        is_hosted = kind.endswith("_call") and kind not in ("tool_call", "function_call", "custom_tool_call")
        name = (inner.get("name") or kind.removesuffix("_call")) if is_hosted else inner["name"]
        arguments = inner["arguments"] if "arguments" in inner else _first_value(inner, ARGUMENT_KEYS)
        call_id = item.get("call_id") or item.get("tool_call_id") or item.get("id")
        call = Call(name.strip(), parse_arguments(arguments), self.step, None if call_id is None else str(call_id))
        if is_hosted:
            call.type = kind.removesuffix("_call")
        if is_hosted and item.get("status") in ("completed", "failed"):
            record_result(call, _first_value(item, RESULT_KEYS), item["status"] == "failed" or bool(item.get("error")))
        else:
            self.unanswered.append(call)
        return call

    def _add_tool_message(self, item: JsonObject) -> None:
        content = item.get("content", item.get("parts"))
        if "tool_messages" in item:
            for message in item["tool_messages"]:
                self._add_tool_message(message)
        elif not isinstance(content, list):
            self._answer_call(item, content)
        elif results := [part for part in _parts(content) if part.get("type") in RESULT_PARTS]:
            for part in results:
                self._add_result_part(part, item)
        else:
            self._answer_call(item, _unwrapped(content))

    def _add_result_part(self, part: JsonObject, message: JsonObject) -> None:
        self._answer_call(message | part, _unwrapped(_first_value(part, RESULT_KEYS)))

    def _answer_call(self, item: JsonObject, result: Json) -> None:
        call_id = item.get("tool_call_id") or item.get("call_id") or item.get("tool_use_id") or item.get("id")
        index = self._unanswered_index(None if call_id is None else str(call_id), item.get("name"))
        failed = bool(item.get("error") or item.get("is_error")) or item.get("status") == "error"
        if index is None:
            call = Call(item.get("name") or "", id=call_id)
            self.orphans.append(call)
            record_result(call, result, failed)
            return
        call = self.unanswered.pop(index)
        record_result(call, result, failed)
        # Calls that were asked for before this result came were made together with its call.
        for later in self.unanswered[index:]:
            later.step = call.step

    def _unanswered_index(self, call_id: str | None, name: str | None) -> int | None:
        """Find the call that a result answers: the first that fits, in the latest step that has one."""
        best = None
        for index, call in enumerate(self.unanswered):
            fits = call.id == call_id if call_id and call.id else name in (None, call.name)
            if fits and (best is None or call.step > self.unanswered[best].step):
                best = index
        return best


def _is_call(kind: str) -> bool:
    return kind.endswith(("_call", "tool_use")) or kind in ("tool-call", "mcp_approval_request")


def _first_value(item: JsonObject, keys: tuple[str, ...]) -> Json:
    return next((item[key] for key in keys if key in item), None)


def _parts(content: Json) -> list[JsonObject]:
    return [part for part in content if isinstance(part, dict)] if isinstance(content, list) else []


def _unwrapped(result: Json) -> Json:
    """Return the text of a result that has only text parts, and any other result as it is."""
    parts = _parts(result)
    return _text(parts) if parts and all(part.get("type") == "text" for part in parts) else result


def _text(content: Json) -> str:
    if isinstance(content, str):
        return content
    if content is None:
        return ""
    if not isinstance(content, list):
        raise TypeError
    return "\n".join(text for part in content if (text := _part_text(part)))


def _part_text(part: Json) -> str | None:
    if isinstance(part, str):
        return part
    if part.get("type", "text") not in ("text", "input_text", "output_text", "refusal"):
        return None
    text = _first_value(part, ("text", "content", "refusal"))
    return str(text["value"] if isinstance(text, dict) else text or "")
