"""The logs of Claude Code and the Claude Agent SDK: a session's transcript, or its `stream-json` output.

Each record is carried as a span whose trace is the session, so that a session comes out whole from any number of
files and shards. `assembly.session` makes its runs.
"""

from gatewright.runs import JsonObject
from gatewright.traces.spans import Span, nanoseconds, plain_id

RECORD = "claude.record"
"""The attribute that holds a span's record."""
WITHOUT_SESSION = ("summary", "file-history-snapshot")
"""The types of the records that do not name their session."""
BOOKKEEPING = frozenset(
    {*WITHOUT_SESSION, "system", "attachment", "progress", "queue-operation", "last-prompt", "tools-used"}
    | {"api-request", "api-request-route", "api-request-shape", "api-request-blob", "atis-latch", "cost-state"}
    | {"mode", "permission-mode", "custom-title", "ai-title", "tag", "agent-name", "agent-color", "pr-link"}
    | {"stream_event", "rate_limit_event", "tool_progress", "tool_use_summary", "auth_status"}
)
"""The types of the records that hold no message and no call of their own."""


def spans(document: JsonObject) -> list[Span] | None:
    kind = document.get("type")
    if kind is None:
        is_sub_agents_label = "agentType" in document and "messages" not in document
        return [] if is_sub_agents_label else None
    session = document.get("sessionId") or document.get("session_id")
    if not session:
        return [] if kind in WITHOUT_SESSION and ("leafUuid" in document or "snapshot" in document) else None
    if not isinstance(kind, str) or not document.keys().isdisjoint(("traceId", "trace_id", "case_id", "messages")):
        return None
    if not ("uuid" in document or "message" in document or "sessionId" in document or "subtype" in document):
        return None
    records = [document, *_sub_agents_records(document)]
    return [_span(record, plain_id(session)) for record in records]


def is_session(trace: list[Span]) -> bool:
    return RECORD in trace[0].attributes


def _sub_agents_records(document: JsonObject) -> list[JsonObject]:
    """Return the sub-agent's record that a report of progress holds, if it holds one."""
    data = document.get("data")
    if document["type"] != "progress" or not isinstance(data, dict) or not isinstance(data.get("message"), dict):
        return []
    return [data["message"] | {"isSidechain": True, "agentId": data.get("agentId")}]


def _span(record: JsonObject, session: str) -> Span:
    if record["type"] in BOOKKEEPING:  # These can be large, and only their place in the chain of records matters.
        kept = {key: record.get(key) for key in ("type", "uuid", "parentUuid", "isSidechain")}
    else:
        kept = record
    start = nanoseconds(record.get("timestamp")) if "uuid" in record or "message" in record else 0
    return Span(session, record.get("uuid") or "", start=start, attributes={RECORD: kept})
