"""Spans as OpenTelemetry's Python SDK prints them, or as a program dumps their fields."""

from gatewright.runs import JsonObject
from gatewright.traces.spans import Event, Span, nanoseconds, plain_id


def spans(document: JsonObject) -> list[Span] | None:
    context = document["context"] if isinstance(document.get("context"), dict) else document
    if not ("trace_id" in context and "span_id" in context and "name" in document):
        return None
    status = document.get("status") or {}
    resource: JsonObject = document.get("resource") or {}
    failed = "ERROR" in str(status.get("status_code") or status.get("code"))
    events = document.get("events") or document.get("span_events") or ()
    span = Span(
        trace_id=plain_id(context["trace_id"]),
        id=plain_id(context["span_id"]),
        parent=plain_id(document.get("parent_id") or document.get("parent_span_id")) or None,
        name=document["name"],
        start=nanoseconds(document.get("start_time")),
        end=nanoseconds(document.get("end_time")),
        attributes=document.get("attributes") or {},
        events=[Event(event.get("name") or event["event_name"], event.get("attributes") or {}) for event in events],
        error=(status.get("description") or "error") if failed else None,
        resource=resource.get("attributes", resource),
        dropped=bool(document.get("dropped_attributes") or document.get("dropped_events")),
    )
    return [span]
