"""The Log Analytics query API over Application Insights' tables, its ingestion, and a webhook.

It is no KQL engine: it answers the three queries that Gatewright sends, and refuses any other.
"""

import json
import re
from datetime import UTC, datetime

from aiohttp import web

from gatewright.traces.formats.appinsights import CONTENT
from spans import text
from standin.access import require_token
from standin.server import Refusal

WORKSPACE = "00000000-0000-4000-8000-000000000001"


class Logs:
    def __init__(self, most_rows=500_000):
        self.most_rows, self.protected = most_rows, False
        self.spans, self.content, self.events, self.alerts = [], [], [], []
        self.routes = [
            web.post(f"/v1/workspaces/{WORKSPACE}/query", self._query),
            web.post("/v2.1/track", self._track),
            web.post("/hook/{secret}", self._hook),
        ]

    def ingest(self, spans, at):
        """Content goes to its own table, and leaves a pointer."""
        for span in spans:
            start, attributes = int(span["startTimeUnixNano"]), {k: text(v) for k, v in span["attributes"].items()}
            moved = {column: attributes[key] for column, key in CONTENT.items() if key in attributes}
            attributes |= {CONTENT[column]: "see AppGenAIContent" for column in moved} | {
                "_MS.GenAIContentId": span["spanId"]
            }
            row = {
                "OperationId": span["traceId"],
                "Id": span["spanId"],
                "ParentId": span["parentSpanId"] or span["traceId"],
            }
            row |= {
                "TimeGenerated": datetime.fromtimestamp(start / 1e9, UTC).isoformat(),
                "Name": span["name"],
                "Success": True,
            }
            row |= {"DurationMs": (int(span["endTimeUnixNano"]) - start) / 1e6, "Properties": json.dumps(attributes)}
            self.spans.append((at, row))
            self.content.append(
                {"TraceId": span["traceId"], "SpanId": span["spanId"]} | dict.fromkeys(CONTENT, "") | moved
            )

    async def _query(self, request):
        require_token(request)
        rows = self._rows(await request.json())
        names = list(rows[0]) if rows else ["OperationId"]
        columns = [{"name": name, "type": "datetime" if name == "TimeGenerated" else "string"} for name in names]
        table = {
            "name": "PrimaryResult",
            "columns": columns,
            "rows": [list(row.values()) for row in rows[: self.most_rows]],
        }
        partial = {"error": {"code": "PartialError", "message": "Too large.", "details": [{"code": "EngineError"}]}}
        return web.json_response({"tables": [table]} | (partial if len(rows) > self.most_rows else {}))

    def _rows(self, body):
        query, (first, last) = body["query"], map(datetime.fromisoformat, body["timespan"].split("/"))
        spans = [(at, row) for at, row in self.spans if first <= datetime.fromisoformat(row["TimeGenerated"]) < last]
        if window := re.search(
            r"ingestion_time\(\) >= datetime\((.*?)\) and ingestion_time\(\) < datetime\((.*?)\)", query
        ):
            start, end = (datetime.fromisoformat(time).timestamp() for time in window.groups())
            return [
                {"OperationId": i} for i in dict.fromkeys(row["OperationId"] for at, row in spans if start <= at < end)
            ]
        if not (listed := re.search(r"where (OperationId|TraceId) in \((.*?)\)", query)):
            raise Refusal(400, "BadArgumentError", "The query is not one that this stand-in knows.")
        rows = [row for _, row in spans] if listed[1] == "OperationId" else [] if self.protected else self.content
        return [row for row in rows if row[listed[1]] in json.loads(f"[{listed[2]}]")]

    async def _track(self, request):
        self.events += (sent := await request.json())
        return web.json_response({"itemsReceived": len(sent), "itemsAccepted": len(sent), "errors": []})

    async def _hook(self, request):
        self.alerts.append(await request.json())
        return web.Response(text="ok")
