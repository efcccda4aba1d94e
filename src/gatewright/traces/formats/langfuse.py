"""Langfuse's export of a trace, or of its observations one by one."""

from typing import Any

from gatewright.runs import parse_result
from gatewright.traces.spans import Event, Span, nanoseconds, plain_id

KINDS = {"GENERATION": "model", "TOOL": "tool", "AGENT": "agent"}


def spans(document: dict[str, Any]) -> list[Span] | None:
    if {"traceId", "startTime", "type"} <= document.keys():
        return [_span(document, {})]
    if not isinstance(observations := document.get("observations"), list):
        return None
    trace = document.get("trace") or document
    found = [_span(observation, trace) for observation in observations]
    scores = [
        Event(
            "gen_ai.evaluation.result",
            {"gen_ai.evaluation.name": s["name"], "gen_ai.evaluation.score.value": s.get("value")},
        )
        for s in trace.get("scores") or ()
        if isinstance(s, dict)
    ]
    return [*found, *(Span(span.trace_id, span.id, events=scores, addition=True) for span in found[:1])]


def _span(observation: dict[str, Any], trace: dict[str, Any]) -> Span:
    metadata = parse_result(observation.get("metadata"))
    metadata = metadata if isinstance(metadata, dict) else {}
    usage = observation.get("usageDetails") or observation.get("usage") or {}
    exported = {
        "export.kind": KINDS.get(observation["type"]),
        "export.input": observation.get("input"),
        "export.output": observation.get("output"),
        "export.input_tokens": usage.get("input"),
        "export.output_tokens": usage.get("output"),
        "export.conversation": trace.get("sessionId"),
        "export.version": trace.get("version") or trace.get("release"),
    }
    return Span(
        trace_id=plain_id(observation["traceId"]),
        id=observation["id"],
        parent=observation.get("parentObservationId") or None,
        name=observation.get("name") or "",
        start=nanoseconds(observation["startTime"]),
        end=nanoseconds(observation.get("endTime") or observation["startTime"]),
        attributes=(metadata.get("attributes") or {}) | exported,
        error=observation.get("statusMessage") or "error" if observation.get("level") == "ERROR" else None,
        resource=metadata.get("resourceAttributes") or {},
    )
