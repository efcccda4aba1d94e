"""Follows Application Insights by windows of ingestion time."""

from collections.abc import Iterator
from datetime import UTC, datetime

from gatewright.monitoring.state import FileRange, WatchState
from gatewright.traces.reader import Trace, TraceBatch
from gatewright.traces.settings import AppInsightsSettings
from gatewright.traces.sources.app_insights_client import AppInsightsClient


class Insights:
    more = False

    def __init__(self, settings: AppInsightsSettings) -> None:
        self._settings, self._monitor = settings, AppInsightsClient(settings)

    def advance(self, state: WatchState, now: float) -> Iterator[TraceBatch]:
        end = now - self._settings.lag_seconds
        start = state.ingested_until or end - 3600 * self._settings.first_hours
        new = self._monitor.trace_ids(_time(start), _time(end)) if start < end else []
        ids = list(dict.fromkeys([*state.waiting, *new]))
        yield from (TraceBatch(traces=traces) for traces in self._monitor.traces(ids, _time(start), _time(now)))
        state.ingested_until = max(start, end)

    def places(self, trace: Trace) -> list[FileRange]:
        return []

    def fetch(self, wanted: dict[str, list[FileRange]], now: float) -> list[Trace]:
        return [trace for traces in self._monitor.traces(list(wanted), _time(now), _time(now)) for trace in traces]


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
