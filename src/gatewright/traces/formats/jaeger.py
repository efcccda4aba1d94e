"""Jaeger's JSON export."""

from gatewright.runs import JsonObject
from gatewright.traces.spans import Attributes, Event, Span, plain_id


def spans(document: JsonObject) -> list[Span] | None:
    traces = document["data"] if isinstance(document.get("data"), list) else [document]
    if not (traces and isinstance(traces[0], dict) and "traceID" in traces[0] and "spans" in traces[0]):
        return None
    return [_span(span, trace.get("processes") or {}) for trace in traces for span in trace["spans"]]


def _span(span: JsonObject, processes: JsonObject) -> Span:
    tags = _attributes(span.get("tags"))
    process = span.get("process") or processes.get(span.get("processID", ""), {})
    logs = [_attributes(log.get("fields")) for log in span.get("logs") or ()]
    failed = tags.get("error") in (True, "true") or tags.get("otel.status_code") == "ERROR"
    return Span(
        trace_id=plain_id(span["traceID"]),
        id=span["spanID"],
        parent=next((ref["spanID"] for ref in span.get("references") or () if ref["refType"] == "CHILD_OF"), None),
        name=span["operationName"],
        start=span["startTime"] * 1000,
        end=(span["startTime"] + span["duration"]) * 1000,
        attributes=tags,
        events=[Event(fields.get("event", ""), fields) for fields in logs],
        error=(tags.get("otel.status_description") or "error") if failed else None,
        resource=_attributes(process.get("tags")) | {"service.name": process.get("serviceName")},
        dropped=bool(tags.get("otel.dropped_attributes_count") or tags.get("otel.dropped_events_count")),
    )


def _attributes(pairs: list[JsonObject] | None) -> Attributes:
    return {pair["key"]: pair.get("value") for pair in pairs or ()}
