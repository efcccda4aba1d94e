"""What a turn's spans say of it besides the conversation: the agent, its use of tokens and time, and any labels."""

import functools
from contextlib import suppress
from datetime import UTC, datetime

from gatewright.runs import Json, JsonObject, Run, Usage, parse_result
from gatewright.runs.messages import flat_definition
from gatewright.traces.spans import Activity, Span

LABELS = frozenset(
    {"metadata", "gatewright.case_id", "gatewright.route", "gatewright.intent", "gatewright.state", "user.feedback"}
)
"""Attributes that an application may set on any span."""


def add_metadata(run: Run, activities: list[Activity], with_tokens: list[Activity]) -> None:
    """Fill in all of a run but its conversation. Tokens are summed over the activities `with_tokens`."""
    definitions = None
    for activity in reversed(activities):  # The outermost has the last word.
        run.agent_name = activity.agent or run.agent_name
        run.agent_version = activity.version or run.agent_version
        run.conversation_id = activity.conversation or run.conversation_id
        definitions = activity.definitions or definitions
        if activity.span.events or not activity.span.attributes.keys().isdisjoint(LABELS):
            _add_labels(run, activity.span)
            _add_scores(run, activity.span)
    first = activities[0].span
    resource = next((activity.span.resource for activity in activities if activity.kind), first.resource)
    run.agent_name = run.agent_name or resource.get("service.name")
    version = run.agent_version or run.metadata.get("agent_version") or resource.get("service.version")
    run.agent_version = None if version is None else str(version)
    conversation = str(run.conversation_id or "")
    run.conversation_id = conversation if conversation and not is_response_id(conversation) else None
    run.tool_definitions = (
        _definitions_in_text(definitions) if isinstance(definitions, str) else _definitions(definitions)
    )
    run.time = datetime.fromtimestamp(first.start / 1e9, UTC)
    run.usage = _usage(activities, with_tokens)


def is_response_id(conversation: object) -> bool:
    """Say whether a conversation's id is really that of an earlier response, whose history the service keeps."""
    return str(conversation).startswith("resp_")


def _usage(activities: list[Activity], with_tokens: list[Activity]) -> Usage:
    end = max(activity.span.end for activity in activities)
    usage = Usage(latency=(end - activities[0].span.start) / 1e9)
    if with_tokens:
        with suppress(ValueError, TypeError):
            usage.input_tokens = sum(int(activity.input_tokens) for activity in with_tokens)
            usage.output_tokens = sum(int(activity.output_tokens or 0) for activity in with_tokens)
    return usage


def _add_labels(run: Run, span: Span) -> None:
    get = span.attributes.get
    metadata = parse_result(get("metadata"))
    if not isinstance(metadata, dict):
        metadata = {}
    for name in ("agent_version", "case_id", "intent"):
        if value := get(f"gatewright.{name}") or metadata.get(name):
            run.metadata[name] = str(value)
    run.case_id = run.metadata.get("case_id")
    run.route = get("gatewright.route") or run.route
    run.state = parse_result(get("gatewright.state")) or run.state


def _add_scores(run: Run, span: Span) -> None:
    if span.attributes.get("user.feedback") is not None:
        run.scores["feedback"] = parse_result(span.attributes["user.feedback"])
    for event in span.events:
        get = event.attributes.get
        if event.name == "gen_ai.evaluation.result" and get("gen_ai.evaluation.name"):
            value = get("gen_ai.evaluation.score.value")
            score = get("gen_ai.evaluation.score.label") if value is None else parse_result(value)
            run.scores[str(get("gen_ai.evaluation.name"))] = score


@functools.lru_cache(maxsize=64)
def _definitions_in_text(text: str) -> list[JsonObject] | None:
    return _definitions(parse_result(text))


def _definitions(value: Json) -> list[JsonObject] | None:
    tools = map(parse_result, value) if isinstance(value, list) else ()
    return [flat_definition(tool) for tool in tools if isinstance(tool, dict)] or None
