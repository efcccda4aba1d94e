"""The plain recorded form: one object for each run, with `messages`, or with `query` and `response`."""

from datetime import UTC, datetime

import msgspec

from gatewright.errors import InputError
from gatewright.runs import (
    Case,
    Json,
    JsonObject,
    Message,
    Run,
    Usage,
    case_from_row,
    input_id,
    parse_messages,
    to_openai,
)
from gatewright.runs.json_values import as_text
from gatewright.runs.run import Gap


class _Usage(msgspec.Struct, gc=False):
    input_tokens: int | None = None
    output_tokens: int | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: float | None = None
    latency: float | None = None


class _Row(msgspec.Struct, gc=False):
    """The keys that describe the run. Json other key belongs to its case."""

    case_id: str | int | None = None
    id: str | int | None = None
    trial: int | None = None
    messages: Json = None
    history: Json = None
    response: Json = None
    tool_calls: list[Json] | None = None
    tools: list[JsonObject] | None = None
    route: str | None = None
    scores: JsonObject | None = None
    state: Json = None
    usage: _Usage | None = None
    time: datetime | None = None
    error: Json = None
    trace_id: str | None = None
    conversation_id: str | None = None
    agent_version: str | int | None = None
    metadata: JsonObject | None = None


RUN_FIELDS = frozenset(_Row.__struct_fields__)
MESSAGE_TYPES = {"human", "ai", "AIMessageChunk", "system", "tool", "function"}
"""The types of LangChain's messages, which have no role."""
ITEM_TYPES = ("_call", "_call_output", "reasoning", "mcp_list_tools", "_approval_request", "_approval_response")
"""The endings of the types of the Responses API's items that have no role."""


def is_plain(document: JsonObject) -> bool:
    return "messages" in document or "response" in document or "case_id" in document


def is_message(item: JsonObject) -> bool:
    """Say whether an object is one chat message, in any form, and not a whole run or a span."""
    if "messages" in item or "case_id" in item:
        return False
    if "role" in item:
        return True
    kind = item.get("type")
    if not isinstance(kind, str):
        return False
    if kind == "constructor":
        return "messages" in (item.get("id") or ())
    if kind in MESSAGE_TYPES:
        return "content" in item or "data" in item
    return kind.endswith(ITEM_TYPES)


def read_plain(document: JsonObject) -> Run:
    """Read one recorded run. What cannot be read becomes the run's error, and the rest is still checked."""
    problems: list[str] = []
    row = _typed_row(document, problems)
    run = Run(
        trial=row.trial,
        route=row.route,
        tool_definitions=row.tools,
        scores=row.scores or {},
        state=row.state,
        usage=_usage(row.usage) if row.usage else None,
        time=row.time and row.time.replace(tzinfo=row.time.tzinfo or UTC),
        trace_id=row.trace_id,
        conversation_id=row.conversation_id,
        agent_version=None if row.agent_version is None else str(row.agent_version),
        metadata=row.metadata or {},
    )
    try:
        run.history = parse_messages(row.history) if row.history else []
        run.messages, run.missing = _conversation(row, document.get("query"))
    except InputError as error:
        run.missing = ["calls", "reply"]
        problems.append(error.problem)
    case_id = row.id if row.case_id is None else row.case_id
    run.case_id = opening_id(run) if case_id in (None, "") else str(case_id)
    try:
        run.case = _case(document, run)
    except InputError as error:
        problems.append(error.problem)
    run.error = as_text(row.error) if row.error else (" ".join(problems) or None)
    run.unreadable = bool(problems) and not row.error
    return run


def opening_id(run: Run) -> str:
    """Return the id of a case that opens as the run does. System instructions belong to the agent, not the case."""
    opening = next((message for message in run.messages if message.role == "user"), Message("user"))
    history = [message for message in run.history if message.role != "system"]
    return input_id(Case(messages=to_openai([*history, opening])) if history else Case(query=opening.text))


def _typed_row(document: JsonObject, problems: list[str]) -> _Row:
    """Check the type of each field. A field of the wrong type is left out, and added to `problems`."""
    try:
        return msgspec.convert(document, _Row, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        name = next(name for name in sorted(RUN_FIELDS, key=len, reverse=True) if place.startswith(name))
        problems.append(f"{problem} in the field `{name}`.")
        return _typed_row(document | {name: None}, problems)


def _usage(given: _Usage) -> Usage:
    return Usage(
        input_tokens=given.prompt_tokens if given.input_tokens is None else given.input_tokens,
        output_tokens=given.completion_tokens if given.output_tokens is None else given.output_tokens,
        cost=given.cost,
        latency=given.latency,
    )


def _conversation(row: _Row, query: Json) -> tuple[list[Message], list[Gap]]:
    """Return the run's messages, and what is missing from them."""
    if row.messages is not None and row.response is None and row.tool_calls is None:
        messages = parse_messages(row.messages)
        if not messages and not row.error:
            raise InputError("`messages` is empty.")
        if isinstance(query, str) and all(message.role != "user" for message in messages):
            messages.insert(0, Message("user", query))
        return messages, []
    if row.response is None and row.tool_calls is None and not row.error:
        raise InputError("There is neither `messages` nor `response`.")
    return _from_query_and_response(row, query)


def _from_query_and_response(row: _Row, query: Json) -> tuple[list[Message], list[Gap]]:
    """Read Foundry's other form, in which `query` and `response` are each text or messages."""
    asked = parse_messages(row.messages or (query if isinstance(query, list) else []))
    if not asked and isinstance(query, str):
        asked = [Message("user", query)]
    answered = parse_messages(row.response) if isinstance(row.response, list) else []
    if row.tool_calls and not any(message.calls for message in answered):
        # A flat list has an order, but does not say which calls were made together.
        answered[:0] = parse_messages([{"role": "assistant", "tool_calls": [call]} for call in row.tool_calls])
    if row.response is not None and not isinstance(row.response, list):
        answered.append(Message("assistant", as_text(row.response)))
    shows_tools = row.tool_calls is not None or isinstance(row.response, list) or any(m.calls for m in asked)
    missing: list[Gap] = [] if shows_tools else ["calls"]
    if row.response is None:
        missing.append("reply")
    return asked + answered, missing


def _case(document: JsonObject, run: Run) -> Case | None:
    """Make a case of the fields that are recorded beside the run, if there are any."""
    fields = {name: value for name, value in document.items() if name not in RUN_FIELDS}
    if not isinstance(fields.get("query"), str):
        fields.pop("query", None)
    if not fields:
        return None
    fields["id"] = run.case_id
    return case_from_row(fields)
