"""Langfuse's export of a trace, or of its observations one by one."""

from gatewright.runs import Json, JsonObject, parse_result
from gatewright.traces.spans import Span, nanoseconds, plain_id, score_event, token_count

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
        if trace.get("input") is None and trace.get("output") is None:
            return []
        return [_trace_span(trace, [Span(plain_id(trace["id"]), "", start=nanoseconds(trace.get("timestamp")))])]
    roots = [span for span in observed if not span.parent]
    if trace.get("input") is not None and roots and not any(map(_holds_the_query, roots)):
        whole = _trace_span(trace, roots)
        for root in roots:
            root.parent = whole.id
        observed.append(whole)
    return [*observed, Span(observed[0].trace_id, observed[0].id, events=scores, addition=True)]


def _holds_the_query(root: Span) -> bool:
    return root.attributes["export.kind"] in (None, "agent") and bool(parse_result(root.attributes["export.input"]))


def _trace_span(trace: JsonObject, roots: list[Span]) -> Span:
    """Make an agent's span of the input and output that are recorded on the trace itself."""
    start = min(root.start for root in roots)
    return Span(
        trace_id=roots[0].trace_id,
        id="trace",
        start=start,
        end=max(start, *(root.end for root in roots)),
        attributes={"export.kind": "agent", "export.input": trace.get("input"), "export.output": trace.get("output")},
        error=roots[0].error if len(roots) == 1 and roots[0].attributes.get("export.kind") != "tool" else None,
        resource=roots[0].resource,
    )


def _tokens(usage: JsonObject, side: str, prefixes: tuple[str, ...]) -> Json:
    """Return the input or output tokens. Langfuse lists cached and other kinds apart, unless the total says not."""
    if token_count(usage.get("total")) == token_count(usage.get("input")) + token_count(usage.get("output")) > 0:
        return usage.get(side)
    apart = sum(token_count(count) for key, count in usage.items() if key.startswith(prefixes))
    return token_count(usage.get(side)) + apart if apart else usage.get(side)


def _span(observation: JsonObject, trace: JsonObject) -> Span:
    metadata = parse_result(observation.get("metadata"))
    metadata = metadata if isinstance(metadata, dict) else {}
    usage = observation.get("usageDetails") or observation.get("usage") or {}
    exported = {
        "export.type": observation["type"],
        "export.kind": KINDS.get(observation["type"]),
        "export.input": observation.get("input"),
        "export.output": observation.get("output"),
        "export.input_tokens": _tokens(usage, "input", ("input_", "cache")),
        "export.output_tokens": _tokens(usage, "output", ("output_",)),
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
