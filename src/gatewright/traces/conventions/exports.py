"""A span's plain input and output, as Langfuse and LangSmith export them and as decorators record them."""

from typing import Literal

from msgspec import UNSET

from gatewright.runs import Json, JsonObject, parse_result
from gatewright.traces.conventions.unknown import HARMLESS_KINDS
from gatewright.traces.spans import Activity, Span

MARKS = frozenset({"export.kind", "export.input", "export.output"})
QUERY_KEYS = ("task", "query", "question", "prompt", "input", "user_input", "user_message", "user_query")
REPLY_KEYS = ("output", "answer", "response", "result")


def read(activity: Activity) -> None:
    get = activity.span.attributes.get
    given = get("export.input")
    returned = parse_result(get("export.output"))
    answer = returned.get("output", returned) if isinstance(returned, dict) else returned
    activity.kind = activity.kind or get("export.kind") or _implied_kind(activity.span, answer)
    activity.conversation = activity.conversation or get("export.conversation")
    activity.version = activity.version or get("export.version")
    activity.definitions = activity.definitions or get("export.definitions")
    if activity.kind == "tool":
        if isinstance(given, dict) and given.keys() == {"input"}:
            given = given["input"]
        activity.name = activity.name or activity.span.name
        if not activity.args and given is not None:
            activity.args = given
        if activity.result is UNSET and returned is not None:
            activity.result = answer
    elif activity.kind:
        read_payloads(activity, given, returned)
    if activity.kind == "model":
        _read_tokens(activity, returned)


def read_payloads(activity: Activity, given: Json, returned: Json) -> None:
    """Fill in what an agent or a model was given and returned: messages, text, or an object that holds either."""
    if activity.kind == "agent":
        activity.query, given = _text_or_messages(given, QUERY_KEYS)
        activity.reply, returned = _text_or_messages(returned, REPLY_KEYS)
    if activity.kind in ("agent", "model"):
        activity.inputs = activity.inputs or given
        activity.outputs = activity.outputs or returned


def query_in(payload: Json) -> str | None:
    """Return the user's words in a step's input, if it is text or an object with a usual key for them."""
    return _text_or_messages(payload, QUERY_KEYS)[0]


def _implied_kind(span: Span, answer: Json) -> Literal["tool", "agent"] | None:
    """Say what a span of no stated kind is: a tool's if it returned a tool message, or else an agent's if a root."""
    if isinstance(answer, dict) and answer.get("type") == "tool":
        return "tool"
    is_known = str(span.attributes.get("export.type") or "span").lower() in HARMLESS_KINDS["export.type"]
    return "agent" if is_known and not span.parent else None


def _read_tokens(activity: Activity, returned: Json) -> None:
    get = activity.span.attributes.get
    usage: JsonObject = {}
    if isinstance(returned, dict):
        usage = (returned.get("llm_output") or {}).get("token_usage") or {}
    activity.input_tokens = activity.input_tokens or get("export.input_tokens") or usage.get("prompt_tokens")
    activity.output_tokens = activity.output_tokens or get("export.output_tokens") or usage.get("completion_tokens")


def _text_or_messages(value: Json, keys: tuple[str, ...]) -> tuple[str | None, Json]:
    """Return the text that a payload holds and None, or else None and what may be its messages."""
    parsed = parse_result(value)
    if isinstance(parsed, dict):
        for key in keys:
            if isinstance(parsed.get(key), str):
                return parsed[key], None
    if isinstance(parsed, dict | list | None):
        return None, parsed
    return str(parsed), None
