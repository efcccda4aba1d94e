"""Sends alerts to a webhook, and scores to Application Insights. What cannot be sent waits for the next pass."""

import html
import os
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from typing import Any

import msgspec

from gatewright.endpoints.azure import AzureToken
from gatewright.endpoints.http import Http, RequestFailed, origin
from gatewright.endpoints.secrets import expand, variable
from gatewright.errors import SetupError
from gatewright.monitoring.incidents import Alert
from gatewright.monitoring.scores import Score
from gatewright.project.settings import WatchSettings
from gatewright.store import Store
from gatewright.store.parquet import from_parquet

CONNECTION = "APPLICATIONINSIGHTS_CONNECTION_STRING"
EVENT = "gen_ai.evaluation.result"
CLAIM_SECONDS, BATCH = 300, 500


async def send_alerts(store: Store, folder: str, settings: WatchSettings) -> None:
    """In order: an all-clear never overtakes its alert."""
    async with Http(timeout=20, max_wait=20) as http:
        for key in _unsent(store, folder):
            async with _claimed(store, key) as data:
                if data is None:
                    return
                body = _body(msgspec.json.decode(data, type=Alert), settings.format)
                await _post(http, expand(settings.webhook or ""), body, {})


async def write_back(store: Store, folder: str) -> None:
    """Each item of the folder holds the key of a file of scores."""
    parts = dict(part.partition("=")[::2] for part in variable(CONNECTION).split(";"))
    if "InstrumentationKey" not in parts:
        raise SetupError(f"{CONNECTION} has no InstrumentationKey. Copy it again from the portal.")
    url = parts.get("IngestionEndpoint", "https://dc.services.visualstudio.com").rstrip("/") + "/v2.1/track"
    token = AzureToken("https://monitor.azure.com//.default") if parts.get("Authorization") == "AAD" else None
    async with Http(timeout=60) as http:
        for key in _unsent(store, folder):
            async with _claimed(store, key) as name:
                data = store.get(name.decode()) if name else None
                events = _events(from_parquet(data, Score, key), parts["InstrumentationKey"]) if data else []
                for start in range(0, len(events), BATCH):
                    await _post(http, url, events[start : start + BATCH], await token.headers() if token else {})


def _unsent(store: Store, folder: str) -> list[str]:
    return [key for key in store.list(folder) if "." not in key.rpartition("/")[2]]


@asynccontextmanager
async def _claimed(store: Store, key: str) -> AsyncIterator[bytes | None]:
    """The item, unless another pass is sending it. It is deleted once sent; a killed pass's claim runs out."""
    slot = int(time.time() // CLAIM_SECONDS)
    if store.get(f"{key}.{slot - 1}") is not None or not store.create(f"{key}.{slot}", os.urandom(8)):
        yield None
        return
    try:
        yield store.get(key)
        store.delete(key)
    finally:
        store.delete(f"{key}.{slot}")


async def _post(http: Http, url: str, body: Any, headers: dict[str, str]) -> None:
    response = await http.request("POST", url, json=body, headers=headers)
    if not response.ok or (response.status == 206 and re.search(r'"statusCode": ?(408|429|5\d\d)', response.text)):
        raise RequestFailed(f"{origin(url)} answered HTTP {response.status}.")


def _body(alert: Alert, form: str) -> dict[str, Any]:
    text = f"{alert.heading} ({alert.contract}): {alert.message}"
    if form == "slack":
        return {"text": html.escape(text, quote=False), "mrkdwn": False}
    if form == "teams":  # A TextRun, unlike a TextBlock, is not read as Markdown.
        block = {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text}]}
        card = {"type": "AdaptiveCard", "version": "1.4", "body": [block]}
        return {
            "type": "message",
            "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
        }
    return {"text": text, **msgspec.structs.asdict(alert)}


def _events(scores: Sequence[Score], key: str) -> list[dict[str, Any]]:
    return [
        {
            "name": "Microsoft.ApplicationInsights.Event",
            "iKey": key,
            "time": datetime.fromtimestamp(score.time, UTC),
            "tags": {"ai.operation.id": score.trace_id},
            "data": {
                "baseType": "EventData",
                "baseData": {"ver": 2, "name": EVENT, "properties": _properties(clause, status)},
            },
        }
        for score in scores
        for clause, status in score.statuses.items()
        if status != "not_applicable"
    ]


def _properties(clause: str, status: str) -> dict[str, str]:
    value = {"pass": {"gen_ai.evaluation.score.value": "1"}, "fail": {"gen_ai.evaluation.score.value": "0"}}
    return {"gen_ai.evaluation.name": clause, "gen_ai.evaluation.score.label": status} | value.get(status, {})
