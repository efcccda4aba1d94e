"""Phoenix's spans: as its REST API gives them, or as the rows of its dataframe in JSON."""

from collections.abc import Iterator

from gatewright.runs import Json, JsonObject
from gatewright.traces.spans import Event, Span, nanoseconds, plain_id

JSON_VALUES = ("metadata", ".value", ".json_schema", ".parameters", ".arguments", ".variables", ".messages", ".result")
"""The endings of the keys whose value is one piece of JSON, and not a tree of further attributes."""
LARGEST_MILLISECONDS = 10**14


def spans(document: JsonObject) -> list[Span] | None:
    context = document.get("context")
    if "context.trace_id" in document:
        context = {"trace_id": document["context.trace_id"], "span_id": document["context.span_id"]}
    elif not (isinstance(context, dict) and "span_kind" in document and "status_code" in document):
        return None
    columns = {key.removeprefix("attributes."): v for key, v in document.items() if key.startswith("attributes.")}
    attributes = dict(_flattened("", (document.get("attributes") or {}) | columns))
    if document.get("span_kind") not in (None, "UNKNOWN"):
        attributes.setdefault("openinference.span.kind", document["span_kind"])
    span = Span(
        trace_id=plain_id(context["trace_id"]),
        id=plain_id(context["span_id"]),
        parent=plain_id(document.get("parent_id")) or None,
        name=document["name"],
        start=_time(document["start_time"]),
        end=_time(document.get("end_time")),
        attributes=attributes,
        events=[Event(event["name"], event.get("attributes") or {}) for event in document.get("events") or ()],
        error=(document.get("status_message") or "error") if document.get("status_code") == "ERROR" else None,
    )
    return [span]


def _flattened(key: str, value: Json) -> Iterator[tuple[str, Json]]:
    """Yield the attributes as the instrumentation wrote them. Phoenix nests them by the dots in their keys."""
    is_list_of_objects = isinstance(value, list) and all(isinstance(item, dict) for item in value)
    if key.endswith(JSON_VALUES) or not (isinstance(value, dict) or is_list_of_objects):
        if value is not None:
            yield key, value
        return
    for name, inner in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _flattened(f"{key}.{name}" if key else str(name), inner)


def _time(value: Json) -> int:
    """Read a time in nanoseconds. pandas writes milliseconds unless it is asked for ISO times."""
    time = nanoseconds(value)
    return time * 10**6 if time < LARGEST_MILLISECONDS else time
