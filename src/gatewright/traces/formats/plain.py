"""The plain recorded form: one object for each run, with `messages`, or with `query` and `response`."""

from datetime import UTC, datetime

import msgspec

from gatewright.errors import InputError
from gatewright.runs import Case, Json, JsonObject, Message, Run, Usage, case_from_row, input_id, messages, to_openai
from gatewright.runs.case import CASE_FIELDS
from gatewright.runs.json_values import as_text
from gatewright.runs.messages import MessageReader, keys_with_calls, read_messages
from gatewright.runs.messages.ledger import absorb
from gatewright.runs.messages.shapes import is_definition

TOKEN_NAMES = {
    "inputTokens": "input_tokens",
    "outputTokens": "output_tokens",
    "cacheReadInputTokens": "cache_read_input_tokens",
    "cacheWriteInputTokens": "cache_creation_input_tokens",
    "input_tokens_cache_read": "cache_read_input_tokens",
    "input_tokens_cache_write": "cache_creation_input_tokens",
}
"""The names that Bedrock and Inspect give to counts of tokens, each with Anthropic's name for the same count."""


class _Usage(msgspec.Struct, gc=False):
    input_tokens: int | None = None
    output_tokens: int | None = None
    cache_read_input_tokens: int | None = None
    cache_creation_input_tokens: int | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    cost: float | None = None
    latency: float | None = None


class _Row(msgspec.Struct, gc=False):
    """The keys that describe the run. Any other key belongs to its case."""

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
KNOWN_FIELDS = RUN_FIELDS | CASE_FIELDS


def is_plain(document: JsonObject) -> bool:
    return "messages" in document or "response" in document or "case_id" in document


def is_message(item: JsonObject) -> bool:
    """Say whether an object is one chat message, in any form, and not a whole run or a span."""
    return not is_plain(item) and messages.is_message(item)


def read_plain(document: JsonObject) -> Run:
    """Read one recorded run. What cannot be read becomes the run's error, and the rest is still checked."""
    problems: list[str] = []
    row = _typed_row(_with_usual_token_names(document), problems)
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
        _read_conversation(run, row, document.get("query"))
    except InputError as error:
        run.missing = ["calls", "reply"]
        problems.append(error.problem)
    if not KNOWN_FIELDS.issuperset(document):
        run.mark_unread(keys_with_calls({key: value for key, value in document.items() if key not in KNOWN_FIELDS}))
    if row.tools and not all(map(is_definition, row.tools)):
        run.mark_unread(["tools"])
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


def _with_usual_token_names(document: JsonObject) -> JsonObject:
    usage = document.get("usage")
    if not isinstance(usage, dict):
        return document
    return document | {"usage": {TOKEN_NAMES.get(name, name): count for name, count in usage.items()}}


def _usage(given: _Usage) -> Usage:
    """Return the usage with cached input counted. `prompt_tokens` includes that, and `input_tokens` does not."""
    input_tokens = given.prompt_tokens
    if given.input_tokens is not None:
        cached = (given.cache_read_input_tokens or 0) + (given.cache_creation_input_tokens or 0)
        input_tokens = given.input_tokens + cached
    return Usage(
        input_tokens=input_tokens,
        output_tokens=given.completion_tokens if given.output_tokens is None else given.output_tokens,
        cost=given.cost,
        latency=given.latency,
    )


def _read_conversation(run: Run, row: _Row, query: Json) -> None:
    """Give the run its history and messages, and say what is missing from them."""
    reader = MessageReader()
    if row.history:
        reader.extend(row.history)
        run.history, unread_history = reader.take()
        if unread_history:
            run.missing.append("history")
    if row.response is not None or row.tool_calls is not None or (row.messages is None and row.error):
        _read_query_and_response(run, reader, row, query)
    elif row.messages is None:
        raise InputError("There is neither `messages` nor `response`.")
    else:
        reader.extend(row.messages)
        if not (reader.messages or reader.unread or row.error):
            raise InputError("`messages` is empty.")
        if isinstance(query, str) and all(message.role != "user" for message in reader.messages):
            reader.messages.insert(0, Message("user", query))
    run.messages = reader.messages
    run.mark_unread(reader.unread)
    if reader.lacks_reply and "reply" not in run.missing:
        run.missing.append("reply")
    if run.history:
        _number_steps_from_one(run)


def _number_steps_from_one(run: Run) -> None:
    """Make the steps count from the run's first call, and not from that of its history."""
    calls = [call for message in run.messages for call in message.calls]
    offset = min((call.step for call in calls), default=1) - 1
    for call in calls:
        call.step -= offset


def _read_query_and_response(run: Run, reader: MessageReader, row: _Row, query: Json) -> None:
    """Read Foundry's other form, in which `query` and `response` are each text or messages."""
    reader.extend(row.messages or (query if isinstance(query, list) else []))
    if not reader.messages and isinstance(query, str):
        reader.add({"role": "user", "content": query})
    shows_the_turn = bool(row.messages and reader.messages) and reader.messages[-1].role == "assistant"
    answer = _response_messages(row.response)
    if row.tool_calls:
        reader.extend(_calls_not_shown(row.tool_calls, [*(row.messages or ()), *answer]))
    reader.extend(answer)
    if isinstance(row.response, dict) and answer[0] is not row.response:
        run.mark_unread(keys_with_calls({"response": row.response}))
    lists_calls = shows_the_turn or row.tool_calls is not None or isinstance(row.response, list)
    if not (lists_calls or run.unread or any(message.calls for message in reader.messages)):
        run.missing.append("calls")
    if row.response is None:
        run.missing.append("reply")


def _response_messages(response: Json) -> list[Json]:
    """Return a `response` as messages. It may be a list of them, one of the assistant's, or any value as a reply."""
    if response is None or isinstance(response, list):
        return response or []
    if isinstance(response, dict) and messages.is_message(response):
        said = read_messages([response]).messages
        if said and said[0].role == "assistant" and (said[0].text or said[0].calls or "content" in response):
            return [response]
    return [{"role": "assistant", "content": as_text(response)}]


def _calls_not_shown(flat_calls: list[Json], items: list[Json]) -> list[JsonObject]:
    """Make a message of each call in a flat list that the messages do not hold already.

    A flat list has an order, but does not say which calls were made together.
    """
    shown = read_messages(items)
    orphan_ids = set(map(id, shown.orphans))
    known = [call for message in shown.messages for call in message.calls if id(call) not in orphan_ids]
    new_items = []
    for flat_call in flat_calls:
        item = {"role": "assistant", "tool_calls": [flat_call]}
        listed = read_messages([item])
        calls = [call for message in listed.messages for call in message.calls]
        if listed.unread or not (calls and absorb(known, calls[0])):
            new_items.append(item)
    return new_items


def _case(document: JsonObject, run: Run) -> Case | None:
    """Make a case of the fields that are recorded beside the run, if there are any."""
    fields = {name: value for name, value in document.items() if name not in RUN_FIELDS}
    if not isinstance(fields.get("query"), str):
        fields.pop("query", None)
    if not fields:
        return None
    fields["id"] = run.case_id
    return case_from_row(fields)
