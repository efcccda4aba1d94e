"""MLflow's traces: what `Trace.to_json` writes, or a row of `search_traces`."""

from gatewright.runs import JsonObject, parse_result
from gatewright.traces.spans import Event, Span, nanoseconds, plain_id, score_event


def spans(document: JsonObject) -> list[Span] | None:
    if "trace_metadata" in document and "trace" in document:
        document = parse_result(document["trace"])
    info = document.get("info")
    data = document.get("data")
    if not (isinstance(info, dict) and isinstance(data, dict) and data.get("spans")):
        return None
    listed = [_span(span) for span in data["spans"]]
    metadata = info.get("trace_metadata") or info.get("request_metadata") or {}
    feedback = [item for item in info.get("assessments") or () if item.get("feedback") and item.get("valid", True)]
    about_the_trace = Span(
        trace_id=listed[0].trace_id,
        id=listed[0].id,
        attributes={"mlflow.trace.session": metadata.get("mlflow.trace.session")},
        events=[score_event(item["assessment_name"], item["feedback"].get("value")) for item in feedback],
        addition=True,
    )
    return [*listed, about_the_trace]


def _span(span: JsonObject) -> Span:
    """Read a span of MLflow 3, or of MLflow 2, which names the same things otherwise."""
    context = span.get("context") or span
    status = span.get("status") or {"code": span.get("status_code"), "message": span.get("status_message")}
    attributes = span.get("attributes") or {}
    return Span(
        trace_id=plain_id(context["trace_id"]),
        id=plain_id(context["span_id"]),
        parent=plain_id(span.get("parent_span_id") or span.get("parent_id")) or None,
        name=span["name"],
        start=nanoseconds(span.get("start_time_unix_nano") or span.get("start_time")),
        end=nanoseconds(span.get("end_time_unix_nano") or span.get("end_time")),
        attributes={key: parse_result(value) for key, value in attributes.items()},
        events=[Event(event["name"], event.get("attributes") or {}) for event in span.get("events") or ()],
        error=(status.get("message") or "error") if "ERROR" in str(status.get("code")) else None,
    )
