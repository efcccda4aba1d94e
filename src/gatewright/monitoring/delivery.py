"""Sends alerts to a webhook, and scores to Application Insights. What cannot be sent waits for the next pass."""

import html
import os
import re
import time
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from datetime import UTC, datetime

import msgspec

from gatewright.endpoints.azure import AzureToken
from gatewright.endpoints.http import Http, RequestFailed, origin
from gatewright.endpoints.secrets import expand, variable
from gatewright.errors import SetupError
from gatewright.monitoring.incidents import Alert
from gatewright.monitoring.scores import Score
from gatewright.project.settings import WatchSettings
from gatewright.runs import Json, JsonObject
from gatewright.store import Store
from gatewright.store.parquet import from_parquet

CONNECTION = "APPLICATIONINSIGHTS_CONNECTION_STRING"
"""The environment variable that holds the connection string of Application Insights."""
EVENT = "gen_ai.evaluation.result"
EVENTS_PER_REQUEST = 500
SCORE_VALUES = {"pass": "1", "fail": "0"}
CLAIM_SECONDS = 300
"""Time is cut into slots of this length. A claim on an item holds for the rest of its slot, and for the next."""
RETRY_STATUS = re.compile(r'"statusCode": ?(408|429|5\d\d)')
"""The mark of an event that should be sent again, in the answer that only some events were taken (HTTP 206)."""


async def send_alerts(store: Store, folder: str, settings: WatchSettings) -> None:
    """Post the folder's alerts to the webhook in order, so that an all-clear never overtakes its alert."""
    async with Http(timeout=20, max_wait=20) as http:
        for key in _unsent(store, folder):
            async with _claimed(store, key) as data:
                if data is None:
                    return
                body = _webhook_body(msgspec.json.decode(data, type=Alert), settings.format)
                await _post(http, expand(settings.webhook or ""), body, headers={})


async def write_back(store: Store, folder: str) -> None:
    """Send scores to Application Insights. Each item of the folder holds the key of a file of scores."""
    connection = _connection_settings()
    url = connection.get("IngestionEndpoint", "https://dc.services.visualstudio.com").rstrip("/") + "/v2.1/track"
    token = AzureToken("https://monitor.azure.com//.default") if connection.get("Authorization") == "AAD" else None
    async with Http(timeout=60) as http:
        for key in _unsent(store, folder):
            async with _claimed(store, key) as scores_key:
                data = store.get(scores_key.decode()) if scores_key else None
                scores = from_parquet(data, Score, key) if data else []
                events = _events(scores, connection["InstrumentationKey"])
                for start in range(0, len(events), EVENTS_PER_REQUEST):
                    headers = await token.headers() if token else {}
                    await _post(http, url, events[start : start + EVENTS_PER_REQUEST], headers=headers)


def _connection_settings() -> dict[str, str]:
    """Read the connection string, which has the form `Name=value;Name=value`."""
    parts = (part.partition("=") for part in variable(CONNECTION).split(";"))
    settings = {name: value for name, _, value in parts}
    if "InstrumentationKey" not in settings:
        raise SetupError(f"{CONNECTION} has no InstrumentationKey. Copy it again from the portal.")
    return settings


def _unsent(store: Store, folder: str) -> list[str]:
    """List the folder's items. A name with a dot in it is a claim on an item."""
    return [key for key in store.list(folder) if "." not in key.rpartition("/")[2]]


@asynccontextmanager
async def _claimed(store: Store, key: str) -> AsyncIterator[bytes | None]:
    """Yield an item's content, or None if another pass is sending it, and delete the item once it is sent.

    The claim of a pass that was killed runs out by itself.
    """
    slot = int(time.time() // CLAIM_SECONDS)
    claim, earlier_claim = f"{key}.{slot}", f"{key}.{slot - 1}"
    if store.get(earlier_claim) is not None or not store.create(claim, os.urandom(8)):
        yield None
        return
    try:
        yield store.get(key)
        store.delete(key)
    finally:
        store.delete(claim)


async def _post(http: Http, url: str, body: Json, *, headers: dict[str, str]) -> None:
    response = await http.request("POST", url, json=body, headers=headers)
    if not response.ok or (response.status == 206 and RETRY_STATUS.search(response.text)):
        raise RequestFailed(f"{origin(url)} answered HTTP {response.status}.")


def _webhook_body(alert: Alert, webhook_format: str) -> JsonObject:
    text = f"{alert.heading} ({alert.contract}): {alert.message}"
    if webhook_format == "slack":
        return {"text": html.escape(text, quote=False), "mrkdwn": False}
    if webhook_format == "teams":  # A TextRun, unlike a TextBlock, is not read as Markdown.
        block = {"type": "RichTextBlock", "inlines": [{"type": "TextRun", "text": text}]}
        card = {"type": "AdaptiveCard", "version": "1.4", "body": [block]}
        return {
            "type": "message",
            "attachments": [{"contentType": "application/vnd.microsoft.card.adaptive", "content": card}],
        }
    return {"text": text, **msgspec.structs.asdict(alert)}


def _events(scores: Sequence[Score], instrumentation_key: str) -> list[JsonObject]:
    """Make an evaluation event for each clause that applied to each run."""
    return [
        {
            "name": "Microsoft.ApplicationInsights.Event",
            "iKey": instrumentation_key,
            "time": datetime.fromtimestamp(score.time, UTC),
            "tags": {"ai.operation.id": score.trace_id},
            "data": {
                "baseType": "EventData",
                "baseData": {"ver": 2, "name": EVENT, "properties": _event_properties(clause, status)},
            },
        }
        for score in scores
        for clause, status in score.statuses.items()
        if status != "not_applicable"
    ]


def _event_properties(clause: str, status: str) -> dict[str, str]:
    properties = {"gen_ai.evaluation.name": clause, "gen_ai.evaluation.score.label": status}
    if status in SCORE_VALUES:
        properties["gen_ai.evaluation.score.value"] = SCORE_VALUES[status]
    return properties
