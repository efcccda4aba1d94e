"""Application Insights: the exporter's envelopes, and the rows of a query's result or of the portal's CSV."""

import csv
import io
import re
from collections.abc import Iterator
from datetime import datetime

from gatewright.runs import JsonObject, parse_result
from gatewright.traces.spans import Attributes, Event, Span, nanoseconds, plain_id

CONTENT = {
    "InputMessages": "gen_ai.input.messages",
    "OutputMessages": "gen_ai.output.messages",
    "SystemInstructions": "gen_ai.system_instructions",
    "ToolDefinitions": "gen_ai.tool.definitions",
    "ToolCallArguments": "gen_ai.tool.call.arguments",
    "ToolCallResult": "gen_ai.tool.call.result",
}
"""The columns of the AppGenAIContent table. In the span tables, these attributes may hold only a pointer to it."""
POINTER = "_MS.GenAIContentId"
"""The property of a span whose content was moved to the AppGenAIContent table."""
WORKSPACE_NAMES = {
    "timestamp": "TimeGenerated",
    "operation_Id": "OperationId",
    "id": "Id",
    "operation_ParentId": "ParentId",
    "customDimensions": "Properties",
    "duration": "DurationMs",
    "name": "Name",
    "success": "Success",
    "message": "Message",
    "outerMessage": "OuterMessage",
    "application_Version": "AppVersion",
    "cloud_RoleName": "AppRoleName",
}
"""A workspace's name for each column of the classic tables."""
PORTAL_TIME = re.compile(
    r"(?P<first>\d\d?)[./-](?P<second>\d\d?)[./-](?P<year>\d{4}),? "
    r"(?P<hour>\d+):(?P<minute>\d+):(?P<seconds>\d+)(?:[.,](?P<fraction>\d+))?\s?(?P<half>[AP]M)?"
)


def spans(document: JsonObject) -> list[Span] | None:
    if isinstance(document.get("data"), dict) and "baseType" in document["data"]:
        return list(_spans_of_row(_envelope_row(document)))
    if isinstance(document.get("tables"), list):
        return [span for table in document["tables"] for span in _spans_of_table(table)]
    is_row = "OperationId" in document or "operation_Id" in document or {"TraceId", "SpanId"} <= document.keys()
    return list(_spans_of_row(document)) if is_row else None


def from_csv(text: str) -> list[Span]:
    """Read the spans of a CSV file that the Azure portal exported."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    table = csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter)
    rows = [{re.sub(r" \[.*\]$", "", name): cell for name, cell in row.items() if name} for row in table]
    times = [(row, name) for row in rows for name in ("timestamp", "TimeGenerated") if row.get(name)]
    # The portal writes times as the browser does, and only the whole file can show which number is the day.
    day_first = not any(re.search(r"[AP]M$|^\d+/(1[3-9]|[23]\d)/", row[name]) for row, name in times)
    for row, name in times:
        row[name] = _portal_time(row[name], day_first)
    return [span for row in rows for span in _spans_of_row(row)] if rows and spans(rows[0]) is not None else []


def _portal_time(text: str, day_first: bool) -> datetime | str:
    match = PORTAL_TIME.fullmatch(text.upper())
    if not match:
        return text
    first, second, year, hour, minute, seconds = map(int, match.groups()[:6])
    if match["half"]:
        hour %= 12
    if match["half"] == "PM":
        hour += 12
    day, month = (first, second) if day_first else (second, first)
    microseconds = int((match["fraction"] or "").ljust(6, "0")[:6])
    return datetime(year, month, day, hour, minute, seconds, microseconds)


def _envelope_row(envelope: JsonObject) -> JsonObject:
    """Return the row that Application Insights would make of an exporter's envelope."""
    tags = envelope.get("tags") or {}
    data = envelope["data"].get("baseData") or {}
    days, hours, minutes, seconds = ["0", *re.split(r":|(?<=\d)\.(?=\d+:)", data.get("duration") or "0:0:0")][-4:]
    raised = next(iter(data.get("exceptions") or ()), None)
    return {
        "OperationId": tags.get("ai.operation.id"),
        "ParentId": tags.get("ai.operation.parentId"),
        "AppRoleName": tags.get("ai.cloud.role"),
        "AppVersion": tags.get("ai.application.ver"),
        "TimeGenerated": envelope.get("time"),
        "DurationMs": (((int(days) * 24 + int(hours)) * 60 + int(minutes)) * 60 + float(seconds)) * 1000,
        "OuterMessage": raised and f"{raised.get('typeName')}: {raised.get('message')}",
        **{name.title(): data.get(name) for name in ("id", "name", "success", "message", "properties")},
    }


def _spans_of_table(table: JsonObject) -> list[Span]:
    rows = table["rows"]
    names = [column["name"] for column in table["columns"]]
    return [span for row in rows for span in _spans_of_row(dict(zip(names, row, strict=True)))]


def _spans_of_row(row: JsonObject) -> Iterator[Span]:
    row = {WORKSPACE_NAMES.get(name, name): value for name, value in row.items() if value not in (None, "")}
    if "SpanId" in row:
        content = {attribute: row[column] for column, attribute in CONTENT.items() if column in row}
        yield Span(plain_id(row["TraceId"]), row["SpanId"], attributes=content, addition=True)
    elif "OperationId" in row:
        yield _span(row) if "Id" in row else _event_span(row)
    elif "gen_ai." in str(row.get("Properties")):
        raise ValueError("a row of an agent's work names no trace")


def _span(row: JsonObject) -> Span:
    trace_id = plain_id(row["OperationId"])
    start = nanoseconds(row.get("TimeGenerated"))
    return Span(
        trace_id=trace_id,
        id=row["Id"],
        parent=None if row.get("ParentId") in (None, trace_id) else row["ParentId"],
        name=row.get("Name", ""),
        start=start,
        end=start + int(float(str(row.get("DurationMs", 0)).replace(",", ".")) * 1e6),
        attributes=_properties(row),
        error="error" if str(row.get("Success")).lower() == "false" else None,
        resource={"service.name": row.get("AppRoleName"), "service.version": row.get("AppVersion")},
        entry=row.get("Type") == "AppRequests" or row.get("itemType") == "request",
    )


def _event_span(row: JsonObject) -> Span:
    """Read a row that adds an event to a span. Span events and exceptions keep their names; log records do not."""
    if "OuterMessage" in row:
        event = Event("exception", {"exception.message": row["OuterMessage"]})
    else:
        event = Event(row.get("Message") or row.get("Name", ""), _properties(row))
    return Span(plain_id(row["OperationId"]), row.get("ParentId", ""), events=[event], addition=True)


def _properties(row: JsonObject) -> Attributes:
    """Return a row's properties, less pointers to the content table. Content counts if it is JSON or was not moved."""
    properties = parse_result(row.get("Properties", {}))
    if not isinstance(properties, dict):
        raise ValueError("its properties are not a JSON object")
    if POINTER not in properties:
        return properties
    moved = set(CONTENT.values())
    return {k: v for k, v in properties.items() if k not in moved or isinstance(parse_result(v), dict | list)}
