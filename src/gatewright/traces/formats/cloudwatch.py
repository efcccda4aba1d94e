"""Spans and log records as CloudWatch stores them, such as AgentCore's: one flat object each."""

from gatewright.runs import Json, JsonObject, parse_result
from gatewright.traces.spans import Event, Span, plain_id


def spans(document: JsonObject) -> list[Span] | None:
    if "startTimeUnixNano" in document and "traceId" in document:
        return [_span(document)]
    if "body" not in document or not ("timeUnixNano" in document or "observedTimeUnixNano" in document):
        return None
    if not document.get("traceId"):  # The application logged this outside any trace.
        return []
    attributes = _attributes(document) | {"body": document["body"]}
    event = Event(document.get("eventName") or attributes.get("event.name", ""), attributes)
    return [Span(plain_id(document["traceId"]), plain_id(document["spanId"]), events=[event], addition=True)]


def wrapped_records(document: JsonObject) -> list[Json] | None:
    """Return the records in a log event, or in the answer to `filter-log-events` or to a Logs Insights query."""
    if "@message" in document:
        return [parse_result(document["@message"])]
    if "message" in document and "timestamp" in document and isinstance(document["message"], str):
        return [parse_result(document["message"])]
    events = document.get("logEvents") or document.get("events")
    if isinstance(events, list) and events and all(isinstance(e, dict) and "message" in e for e in events):
        return events
    rows = document.get("results")
    if isinstance(rows, list) and rows and all(isinstance(row, list) for row in rows):
        return [{cell["field"]: cell.get("value") for cell in row} for row in rows]
    return None


def _span(record: JsonObject) -> Span:
    status = record.get("status") or {}
    failed = status.get("code") in (2, "ERROR", "STATUS_CODE_ERROR")
    return Span(
        trace_id=plain_id(record["traceId"]),
        id=plain_id(record["spanId"]),
        parent=plain_id(record.get("parentSpanId")) or None,
        name=record.get("name") or "",
        start=int(record["startTimeUnixNano"]),
        end=int(record.get("endTimeUnixNano") or 0),
        attributes=_attributes(record),
        events=[Event(event["name"], _attributes(event)) for event in record.get("events") or ()],
        error=(status.get("message") or "error") if failed else None,
        resource=_attributes(record.get("resource") or {}),
        entry=record.get("kind") == "SERVER",
        dropped=bool(record.get("droppedAttributesCount") or record.get("droppedEventsCount")),
    )


def _attributes(holder: JsonObject) -> JsonObject:
    attributes = holder.get("attributes") or {}
    if not isinstance(attributes, dict):
        raise TypeError("its attributes are not an object")
    return attributes
