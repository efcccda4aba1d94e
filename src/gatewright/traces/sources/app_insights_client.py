"""Queries Application Insights: first for the traces that a window of ingestion time touches, then for each whole.

The service has no paging, so a partial answer is asked for again in halves.
"""

import json
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime, timedelta

from gatewright.endpoints.azure import SIGN_IN, azure_options
from gatewright.endpoints.secrets import expand
from gatewright.endpoints.throttling import MAX_WAIT, retry_after
from gatewright.errors import SetupError
from gatewright.runs import JsonObject
from gatewright.traces.formats import appinsights
from gatewright.traces.reader import Trace, read_trace
from gatewright.traces.settings import AppInsightsSettings
from gatewright.traces.spans import Span

SPAN_TABLES = "union isfuzzy=true AppDependencies, AppRequests"
COLUMNS = (
    "TimeGenerated, Type, OperationId, Id, ParentId, Name, DurationMs, Success, Properties, AppRoleName, AppVersion"
)
LATEST_ARRIVAL = timedelta(days=3)
"""A row's own time may be two days before its ingestion."""
TRACES_PER_QUERY = 500
SERVER_TIMEOUT = 600
NO_CONTENT = (
    "Application Insights has spans but no content. Give this identity the role Privileged Monitoring Data Reader, "
    "without which a protected AppGenAIContent table reads as empty; or turn content capture on in the agent."
)


class AppInsightsClient:
    def __init__(self, settings: AppInsightsSettings) -> None:
        from azure.monitor.query import LogsQueryClient

        endpoint = settings.endpoint.rstrip("/")
        self._workspace = expand(settings.workspace, secret=False)
        self._resource_filter = f" | where _ResourceId =~ {json.dumps(settings.resource)}" if settings.resource else ""
        options = azure_options(endpoint, f"{endpoint}/.default")
        self._client = LogsQueryClient(endpoint=f"{endpoint}/v1", read_timeout=SERVER_TIMEOUT + 10, **options)

    def trace_ids(self, start: datetime, end: datetime) -> list[str]:
        """Return the ids of agents' traces with a span ingested from `start` up to, but not at, `end`."""
        window = f"ingestion_time() >= datetime({start.isoformat()}) and ingestion_time() < datetime({end.isoformat()})"
        agents = 'Properties has_any ("gen_ai", "openinference", "traceloop")'
        query = f"{SPAN_TABLES} | where {window}{self._resource_filter} | where {agents} | distinct OperationId"
        rows = self._query(query, start, end)
        if rows is not None:
            return [row["OperationId"] for row in rows]
        if end - start < timedelta(seconds=1):
            raise SetupError("Application Insights gives only a partial answer, even for one second of traffic.")
        middle = start + (end - start) / 2
        return list(dict.fromkeys(self.trace_ids(start, middle) + self.trace_ids(middle, end)))

    def traces(self, ids: Sequence[str], start: datetime, end: datetime) -> Iterator[list[Trace]]:
        """Yield the traces in batches. A batch whose spans point to content that cannot be read is an error."""
        for first in range(0, len(ids), TRACES_PER_QUERY):
            rows = self._rows(ids[first : first + TRACES_PER_QUERY], start, end)
            spans: dict[str, list[Span]] = defaultdict(list)
            for row in rows:
                for span in appinsights.spans(row) or ():
                    spans[span.trace_id].append(span)
            traces = [read_trace(trace_spans, []) for trace_spans in spans.values()]
            if _is_content_hidden(rows, traces):
                raise SetupError(NO_CONTENT)
            yield traces

    def _rows(self, ids: Sequence[str], start: datetime, end: datetime) -> list[JsonObject]:
        listed = ", ".join(map(json.dumps, ids))
        queries = (
            f"{SPAN_TABLES}, AppTraces, AppEvents, AppExceptions | where OperationId in ({listed})"
            f"{self._resource_filter} | project {COLUMNS}, Message, OuterMessage",
            f"union isfuzzy=true AppGenAIContent, (datatable(TraceId: string) []) | where TraceId in ({listed})",
        )
        rows = []
        for query in queries:
            answer = self._query(query, start, end)
            if answer is None:
                if len(ids) == 1:
                    raise SetupError(f"Application Insights gives only a part of the trace {ids[0]}.")
                middle = len(ids) // 2
                return self._rows(ids[:middle], start, end) + self._rows(ids[middle:], start, end)
            rows += answer
        return rows

    def _query(self, query: str, start: datetime, end: datetime) -> list[JsonObject] | None:
        """Return a query's rows, or None if the answer is partial or took too long. Throttling is waited out."""
        from azure.core.exceptions import AzureError
        from azure.monitor.query import LogsQueryResult

        timespan = start - LATEST_ARRIVAL, end + timedelta(hours=1)
        waited = 0.0
        while True:
            try:
                result = self._client.query_workspace(
                    self._workspace, query, timespan=timespan, server_timeout=SERVER_TIMEOUT
                )
                break
            except AzureError as error:
                response = getattr(error, "response", None)
                if response is None:
                    raise _read_error(None, error) from None
                if response.status_code == 504:
                    return None
                if response.status_code != 429:
                    raise _read_error(response.status_code, error) from None
                pause = max(retry_after(response.headers) or 5, 0.05)
                waited += pause
                if waited > MAX_WAIT:
                    raise _read_error(response.status_code, error) from None
                time.sleep(pause)
        if not isinstance(result, LogsQueryResult):
            return None
        return [dict(zip(table.columns, row, strict=True)) for table in result.tables for row in table.rows]


def _is_content_hidden(rows: list[JsonObject], traces: list[Trace]) -> bool:
    """Say whether spans point to the content table, though it gave no row and no run has a query."""
    points_to_content = any(appinsights.POINTER in str(row.get("Properties")) for row in rows)
    has_content_rows = any("SpanId" in row for row in rows)
    return points_to_content and not has_content_rows and not any(run.query for trace in traces for run in trace.runs)


def _read_error(status: int | None, error: Exception) -> SetupError:
    fixes = {
        401: SIGN_IN,
        403: "Give this identity the role Log Analytics Reader on the workspace.",
        404: "Check `traces.app_insights.workspace`: it takes the workspace's id.",
        429: "It is still throttling. Read less often.",
    }
    cause = f"HTTP {status}" if status else type(error).__name__
    return SetupError(f"Application Insights could not be read ({cause}). {fixes.get(status or 0, 'Try again later.')}")
