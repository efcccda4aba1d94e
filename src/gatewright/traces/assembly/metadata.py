"""What a turn's spans say of it besides the conversation: the agent, its use of tokens and time, and any labels."""

import functools
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

from gatewright.runs import Run, Usage, parse_result
from gatewright.runs.messages import flat_definition
from gatewright.traces.spans import Activity

LABELS = frozenset(
    {"metadata", "gatewright.case_id", "gatewright.route", "gatewright.intent", "gatewright.state", "user.feedback"}
)
"""Attributes that an application may set on any span."""


def describe(run: Run, activities: list[Activity], counted: list[Activity]) -> None:
    first = activities[0].span
    definitions = None
    for activity in reversed(activities):  # The outermost has the last word.
        run.agent_name = activity.agent or run.agent_name
        run.agent_version = activity.version or run.agent_version
        run.conversation_id = activity.conversation or run.conversation_id
        definitions = activity.definitions or definitions
        if activity.span.events or not LABELS.isdisjoint(activity.span.attributes):
            _labels(run, activity)
    resource = next((activity.span.resource for activity in activities if activity.kind), first.resource)
    run.agent_name = run.agent_name or resource.get("service.name")
    version = run.agent_version or run.metadata.get("agent_version") or resource.get("service.version")
    run.agent_version = None if version is None else str(version)
    conversation = str(run.conversation_id or "")
    run.conversation_id = None if conversation.startswith("resp_") else conversation or None
    run.tool_definitions = _decoded(definitions) if isinstance(definitions, str) else _definitions(definitions)
    run.time = datetime.fromtimestamp(first.start / 1e9, UTC)
    run.usage = Usage(latency=(max(activity.span.end for activity in activities) - first.start) / 1e9)
    with suppress(ValueError, TypeError):
        if counted:
            run.usage.input_tokens = sum(int(activity.input_tokens) for activity in counted)
            run.usage.output_tokens = sum(int(activity.output_tokens or 0) for activity in counted)


def _labels(run: Run, activity: Activity) -> None:
    get = activity.span.attributes.get
    metadata = parse_result(get("metadata"))
    for name in ("agent_version", "case_id", "intent"):
        if value := get(f"gatewright.{name}") or (metadata.get(name) if isinstance(metadata, dict) else None):
            run.metadata[name] = str(value)
    run.case_id, run.route = run.metadata.get("case_id"), get("gatewright.route") or run.route
    run.state = parse_result(get("gatewright.state")) or run.state
    if get("user.feedback") is not None:
        run.scores["feedback"] = parse_result(get("user.feedback"))
    for event in activity.span.events:
        if event.name == "gen_ai.evaluation.result" and (metric := event.attributes.get("gen_ai.evaluation.name")):
            value = event.attributes.get("gen_ai.evaluation.score.value")
            run.scores[str(metric)] = (
                event.attributes.get("gen_ai.evaluation.score.label") if value is None else parse_result(value)
            )


@functools.lru_cache(maxsize=64)
def _decoded(text: str) -> list[dict[str, Any]] | None:
    return _definitions(parse_result(text))


def _definitions(value: Any) -> list[dict[str, Any]] | None:
    tools = map(parse_result, value) if isinstance(value, list) else ()
    return [flat_definition(tool) for tool in tools if isinstance(tool, dict)] or None
