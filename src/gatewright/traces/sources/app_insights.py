"""Application Insights as a source of traces. It is followed by windows of ingestion time."""

from collections.abc import Iterator, Mapping
from datetime import UTC, datetime, timedelta

from gatewright.runs import Run
from gatewright.traces.assembly.stitcher import Stitcher
from gatewright.traces.reader import Trace, TraceBatch
from gatewright.traces.settings import AppInsightsSettings
from gatewright.traces.sources.app_insights_client import AppInsightsClient
from gatewright.traces.sources.base import FileRange, ReadPosition
from gatewright.traces.sources.files import OnProblem


class AppInsightsSource:
    """The `TraceSource` for Application Insights. A trace is found again by its id alone."""

    has_backlog = False

    def __init__(self, settings: AppInsightsSettings) -> None:
        self._client = AppInsightsClient(settings)
        self._lag = timedelta(seconds=settings.lag_seconds)
        self._first_window = timedelta(hours=settings.first_hours)

    def read_all(self, on_problem: OnProblem, *, since: datetime | None, last_read: datetime | None) -> Iterator[Run]:
        now = datetime.now(UTC)
        start = since or min(now - self._first_window, (last_read or now) - self._lag)
        stitcher = Stitcher()
        for traces in self._client.traces(self._client.trace_ids(start, now - self._lag), start, now):
            yield from stitcher.add([run for trace in traces for run in trace.runs])
        yield from stitcher.rest()

    def read_new(self, position: ReadPosition, now: float) -> Iterator[TraceBatch]:
        end = _time(now) - self._lag
        start = _time(position.ingested_until) if position.ingested_until else end - self._first_window
        new_ids = self._client.trace_ids(start, end) if start < end else []
        ids = list(dict.fromkeys([*position.waiting, *new_ids]))
        for traces in self._client.traces(ids, start, _time(now)):
            yield TraceBatch(traces=traces)
        position.ingested_until = max(start, end).timestamp()

    def ranges_of(self, trace: Trace) -> list[FileRange]:
        return []

    def read_again(self, wanted: Mapping[str, list[FileRange]], now: float) -> list[Trace]:
        return [trace for traces in self._client.traces(list(wanted), _time(now), _time(now)) for trace in traces]

    def check(self) -> str:
        now = datetime.now(UTC)
        start = now - timedelta(hours=1)
        ids = self._client.trace_ids(start, now)
        list(self._client.traces(ids[:20], start, now))
        return f"{len(ids)} traces in the last hour."


def _time(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)
