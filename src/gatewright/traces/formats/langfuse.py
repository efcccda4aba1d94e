"""Langfuse's export of a trace, or of its observations one by one."""

from gatewright.runs import JsonObject, parse_result
from gatewright.traces.spans import Span, nanoseconds, plain_id, score_event

KINDS = {"GENERATION": "model", "TOOL": "tool", "AGENT": "agent"}


def spans(document: JsonObject) -> list[Span] | None:
    if {"traceId", "startTime", "type"} <= document.keys():
        return [_span(document, {})]
    observations = document.get("observations")
    if not isinstance(observations, list):
        return None
    trace = document.get("trace") or document
    observed = [_span(observation, trace) for observation in observations]
    scores = [score_event(s["name"], s.get("value")) for s in trace.get("scores") or () if isinstance(s, dict)]
    if not observed:
        return []
    return [*observed, Span(observed[0].trace_id, observed[0].id, events=scores, addition=True)]


def _span(observation: JsonObject, trace: JsonObject) -> Span:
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
        error=(observation.get("statusMessage") or "error") if observation.get("level") == "ERROR" else None,
        resource=metadata.get("resourceAttributes") or {},
    )
