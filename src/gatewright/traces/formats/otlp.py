"""OTLP spans and log records, as JSON or protobuf, and Tempo's export, which names the same things otherwise."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from gatewright.runs import Json, JsonObject
from gatewright.traces.spans import Attributes, Event, Span, plain_id

MARKS = ("resourceSpans", "resourceLogs", "batches")
"""The keys by which an export is recognised."""
REMOTE_PARENT = 0x300
"""The flags which say that a span's parent is in another service."""


class _Value(Struct, rename="camel", gc=False):
    string_value: str | None = None
    int_value: int | str | None = None
    double_value: float | str | None = None
    bool_value: bool | None = None
    array_value: "_List | None" = None
    kvlist_value: "_Map | None" = None


class _Pair(Struct, gc=False):
    key: str = ""
    value: _Value | None = None


class _List(Struct, gc=False):
    values: list[_Value] = []


class _Map(Struct, gc=False):
    values: list[_Pair] = []


class _Named(Struct, gc=False):
    """An event or a resource."""

    name: str = ""
    attributes: list[_Pair] = []


class _Ignored(Struct, gc=False):
    """An object that is passed over without being decoded."""


class _Status(Struct, gc=False):
    code: int | str = 0
    message: str = ""


class _Record(Struct, rename="camel", gc=False):
    """A span or a log record."""

    trace_id: str = ""
    span_id: str = ""
    parent_span_id: str | None = None
    name: str = ""
    event_name: str = ""
    start_time_unix_nano: int | str = 0
    end_time_unix_nano: int | str = 0
    attributes: list[_Pair] = []
    events: list[_Named] = []
    status: _Status | None = None
    body: _Value | None = None
    flags: int = 0
    dropped_attributes_count: int = 0
    dropped_events_count: int = 0


class _Scope(Struct, rename="camel", forbid_unknown_fields=True, gc=False):
    """The records of one instrumentation. An unknown key is refused, here and in a resource, as it may hold spans."""

    scope: _Ignored | None = None
    instrumentation_library: _Ignored | None = None
    schema_url: Json = None
    spans: list[_Record] = []
    log_records: list[_Record] = []


class _Resource(Struct, rename="camel", forbid_unknown_fields=True, gc=False):
    schema_url: Json = None
    resource: _Named | None = None
    scope_spans: list[_Scope] = []
    instrumentation_library_spans: list[_Scope] = []
    scope_logs: list[_Scope] = []


class _Export(Struct, rename="camel", gc=False):
    resource_spans: list[_Resource] = []
    resource_logs: list[_Resource] = []
    batches: list[_Resource] = []


_decode = msgspec.json.Decoder(_Export, strict=False).decode


def spans(document: JsonObject) -> list[Span] | None:
    document = document["trace"] if isinstance(document.get("trace"), dict) else document
    if not any(mark in document for mark in MARKS):
        return None
    return list(_spans(msgspec.convert(document, _Export, strict=False)))


def from_json(data: bytes) -> list[Span]:
    """Read spans straight from the bytes, which is several times faster than decoding a document first."""
    return list(_spans(_decode(data)))


def from_protobuf(data: bytes) -> list[Span]:
    """Read one export request, or several that each follow their length, as the Collector's file exporter writes."""
    from google.protobuf.json_format import MessageToDict
    from google.protobuf.message import DecodeError
    from opentelemetry.proto.collector.logs.v1.logs_service_pb2 import ExportLogsServiceRequest
    from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

    def decoded(body: bytes) -> list[Span]:
        for kind in (ExportTraceServiceRequest, ExportLogsServiceRequest):
            try:
                return spans(MessageToDict(kind.FromString(body))) or []
            except DecodeError:
                continue
        raise ValueError("it is no OTLP export request")

    if not data or data.startswith(b"\n"):  # A bare request opens with this byte, and not with its length.
        return decoded(data)
    all_spans: list[Span] = []
    start = 0
    while start < len(data):
        end = start + 4 + int.from_bytes(data[start : start + 4])
        all_spans += decoded(data[start + 4 : end])
        start = end
    return all_spans


def _spans(export: _Export) -> Iterator[Span]:
    for group in (*export.resource_spans, *export.batches, *export.resource_logs):
        resource = _attributes(group.resource.attributes) if group.resource else {}
        for scope in (*group.scope_spans, *group.instrumentation_library_spans, *group.scope_logs):
            for record in scope.spans:
                yield _span(record, resource)
            for record in scope.log_records:
                if record.trace_id:
                    yield _log_span(record)


def _span(record: _Record, resource: Attributes) -> Span:
    if not (record.trace_id and record.span_id):
        raise ValueError("a span has no id")
    status = record.status
    parent = record.parent_span_id or None
    return Span(
        trace_id=plain_id(record.trace_id),
        id=plain_id(record.span_id) if "=" in record.span_id else record.span_id,
        parent=plain_id(parent) if parent and "=" in parent else parent,
        name=record.name,
        start=int(record.start_time_unix_nano),
        end=int(record.end_time_unix_nano),
        attributes=_attributes(record.attributes),
        events=[Event(event.name, _attributes(event.attributes)) for event in record.events] if record.events else [],
        error=(status.message or "error") if status and status.code in (2, "STATUS_CODE_ERROR") else None,
        resource=resource,
        entry=record.flags & REMOTE_PARENT == REMOTE_PARENT,
        dropped=record.dropped_attributes_count + record.dropped_events_count > 0,
    )


def _log_span(record: _Record) -> Span:
    attributes = _attributes(record.attributes) | {"body": _json_value(record.body)}
    event = Event(record.event_name or attributes.get("event.name", ""), attributes)
    return Span(plain_id(record.trace_id), plain_id(record.span_id), events=[event], addition=True)


def _attributes(pairs: list[_Pair]) -> Attributes:
    # Most values are text, which is taken without a call.
    return {pair.key: (pair.value and pair.value.string_value) or _json_value(pair.value) for pair in pairs}


def _json_value(value: _Value | None) -> Json:
    if value is None:
        return None
    if value.int_value is not None:
        try:
            return int(value.int_value)
        except ValueError:  # It has more digits than Python converts.
            return value.int_value
    if value.array_value is not None:
        return [_json_value(item) for item in value.array_value.values]
    if value.kvlist_value is not None:
        return _attributes(value.kvlist_value.values)
    if value.string_value is not None:
        return value.string_value
    return value.bool_value if value.double_value is None else value.double_value
