"""A span's plain input and output, as Langfuse and LangSmith export them and as decorators record them."""

from typing import Any

from msgspec import UNSET

from gatewright.runs import parse_result
from gatewright.traces.spans import Activity

MARKS = frozenset({"export.kind", "export.input", "export.output"})
QUERY_KEYS = ("task", "query", "question", "prompt", "input")
REPLY_KEYS = ("output", "answer", "response", "result")


def read(activity: Activity) -> None:
    span = activity.span
    get = span.attributes.get
    given: Any = get("export.input")
    returned = parse_result(get("export.output"))
    answer = returned.get("output", returned) if isinstance(returned, dict) else returned
    is_tool = isinstance(answer, dict) and answer.get("type") == "tool"
    activity.kind = activity.kind or get("export.kind") or ("tool" if is_tool else None if span.parent else "agent")
    activity.conversation = activity.conversation or get("export.conversation")
    activity.version = activity.version or get("export.version")
    activity.definitions = activity.definitions or get("export.definitions")
    if activity.kind == "tool":
        is_wrapped = isinstance(given, dict) and given.keys() == {"input"}
        activity.name = activity.name or span.name
        activity.args = activity.args or (given["input"] if is_wrapped else given)
        activity.result = answer if activity.result is UNSET and returned is not None else activity.result
    elif activity.kind:
        read_payloads(activity, given, returned)
    if activity.kind == "model":
        usage = (returned.get("llm_output") or {}).get("token_usage") or {} if isinstance(returned, dict) else {}
        activity.input_tokens = activity.input_tokens or get("export.input_tokens") or usage.get("prompt_tokens")
        activity.output_tokens = activity.output_tokens or get("export.output_tokens") or usage.get("completion_tokens")


def read_payloads(activity: Activity, given: Any, returned: Any) -> None:
    """What an agent or a model was given and returned: messages, text, or an object that holds either."""
    if activity.kind == "model":
        activity.inputs, activity.outputs = activity.inputs or given, activity.outputs or returned
    elif activity.kind == "agent":
        activity.query, inputs = _text_or_messages(given, QUERY_KEYS)
        activity.reply, outputs = _text_or_messages(returned, REPLY_KEYS)
        activity.inputs, activity.outputs = activity.inputs or inputs, activity.outputs or outputs


def _text_or_messages(value: Any, keys: tuple[str, ...]) -> tuple[str | None, Any]:
    parsed = parse_result(value)
    if isinstance(parsed, dict):
        return next(((parsed[key], None) for key in keys if isinstance(parsed.get(key), str)), (None, parsed))
    return (None, parsed) if isinstance(parsed, list | None) else (str(parsed), None)
