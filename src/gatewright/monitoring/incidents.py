"""When to alert: once as an incident opens, and once as it ends."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from math import log, sqrt
from typing import Literal, NamedTuple

from msgspec import Struct

from gatewright.monitoring.state import Hour, Incident, WatchState
from gatewright.project.settings import WatchSettings

HOUR = 3600
KEPT_HOURS = 8 * 24
WINDOWS = (1, 6, 24)
"""The spans of latest hours that are held against all the hours before them."""
RECOVERY_HOURS = 3
"""The span of latest hours in which a clause must be back at its usual rate for a drop to end."""
ALARM_DEVIATIONS = 4.5
"""A drop opens beyond so many standard deviations. It is high because every clause is tested three ways, every hour."""
CALM_DEVIATIONS = 1.0
"""A drop ends within so many standard deviations."""
MIN_RUNS = 20
"""A silence matters only if so many runs would usually have come, and a drop ends only on so many."""
MIN_BLIND_RUNS = 3
"""Incomplete traces matter only if a pass has so many, and they are most of its traces."""


class Counts(NamedTuple):
    """How many runs a clause applied to, and how many of those did not pass."""

    runs: int
    failed: int

    @property
    def failure_rate(self) -> float:
        return self.failed / self.runs


class Alert(Struct, kw_only=True):
    """The news that an incident has opened, or has ended."""

    incident: str
    state: Literal["open", "clear"]
    message: str
    time: float
    contract: str = ""

    @property
    def heading(self) -> str:
        return "ALERT" if self.state == "open" else "ALL CLEAR"

    @property
    def text(self) -> str:
        return f"{self.heading}: {self.message}"


class Incidents:
    """Opens and ends the incidents of a state as one pass reports what it saw, and collects their alerts."""

    def __init__(self, state: WatchState, settings: WatchSettings, now: float) -> None:
        self._state, self._settings, self._now = state, settings, now
        self.alerts: list[Alert] = []

    def source(self, problem: str | None) -> None:
        """Report why the traces cannot be read, or None if they can."""
        if problem:
            self._open("source", f"Traces cannot be read. {problem}")
        else:
            self._close("source", "Traces can be read again.")

    def traffic(self, runs: int, blind: int, clauses: Mapping[str, tuple[int, int]]) -> None:
        """Report a pass's runs, how many of them were too incomplete to check, and each clause's counts."""
        if not runs:
            self._check_silence()
            return
        self._add_to_this_hour(runs, clauses)
        self._close("silence", "Traces are coming again.")
        if blind == 0:
            self._close("telemetry", "Traces are whole again.")
        elif blind >= MIN_BLIND_RUNS and blind > runs / 2:
            self._open("telemetry", f"{blind} of {runs} traces are incomplete or hold no content.")

    def violations(self, clause: str, traces: list[str], failed: int, runs: int) -> None:
        """Report how many of a pass's runs failed a `block` clause. `traces` holds the ids that an alert names."""
        key = f"violation {clause}"
        incident = self._state.incidents.get(key)
        if failed:
            self._open(key, f"{clause} failed on {failed} live runs. Traces: {', '.join(traces)}.")
        elif incident and runs and self._now - incident.last >= 60 * self._settings.clear_minutes:
            self._close(key, f"{clause} has not failed for {(self._now - incident.last) / 60:.0f} minutes.")

    def drops(self, clause: str, tolerance: float) -> None:
        """Look for a drop in a clause's pass rate or, if one is open, for its end."""
        key = f"drop {clause}"
        if key in self._state.incidents:
            self._check_recovery(key, clause)
        else:
            self._check_drop(key, clause, tolerance)

    def _open(self, key: str, problem: str) -> None:
        """Open an incident with an alert or, if it is open already, note that it goes on."""
        if incident := self._state.incidents.get(key):
            incident.last = self._now
        else:
            self._state.incidents[key] = Incident(opened=self._now, last=self._now)
            self.alerts.append(Alert(incident=key, state="open", message=problem, time=self._now))

    def _close(self, key: str, all_clear: str) -> None:
        """End an incident with an alert, if it is open."""
        if self._state.incidents.pop(key, None):
            self.alerts.append(Alert(incident=key, state="clear", message=all_clear, time=self._now))

    def _add_to_this_hour(self, runs: int, clauses: Mapping[str, tuple[int, int]]) -> None:
        state = self._state
        start = self._now // HOUR * HOUR
        if not state.hours or state.hours[-1].start != start:
            kept = [hour for hour in state.hours if hour.start > self._now - KEPT_HOURS * HOUR]
            state.hours = [*kept, Hour(start)]
        hour = state.hours[-1]
        hour.runs += runs
        for clause, counts in clauses.items():
            hour.clauses[clause] = _total([hour.clauses.get(clause, (0, 0)), counts])
        state.last_traffic = self._now

    def _check_silence(self) -> None:
        """Alert on a silence that is longer than any pause of the past week, such as a night, and is no chance."""
        hours, last_traffic = self._state.hours, self._state.last_traffic
        if last_traffic is None or not hours:
            return
        silence = self._now - last_traffic
        longest_pause = max((later.start - earlier.start for earlier, later in pairwise(hours)), default=0)
        is_long = silence >= max(60 * self._settings.quiet_minutes, 1.5 * longest_pause)
        runs_per_second = sum(hour.runs for hour in hours) / (hours[-1].start - hours[0].start + HOUR)
        if is_long and runs_per_second * silence >= MIN_RUNS:
            self._open("silence", f"No trace has come for {silence / HOUR:.1f} hours.")

    def _check_drop(self, key: str, clause: str, tolerance: float) -> None:
        for hours in WINDOWS:
            start = (self._now // HOUR - hours + 1) * HOUR
            normal, recent = self._counts(clause, until=start), self._counts(clause, since=start)
            if _deviations(normal, recent) > ALARM_DEVIATIONS and recent.failure_rate - normal.failure_rate > tolerance:
                self._open(key, f"{clause} passed {_rate(recent)} in the last {hours} h, down from {_rate(normal)}.")
                self._state.incidents[key] = Incident(opened=start, last=self._now, normal=normal)
                return

    def _check_recovery(self, key: str, clause: str) -> None:
        incident = self._state.incidents[key]
        start = self._now - RECOVERY_HOURS * HOUR
        recent = self._counts(clause, since=start)
        if incident.normal is None or recent.runs < MIN_RUNS:
            return
        if _deviations(Counts(*incident.normal), recent) < CALM_DEVIATIONS:
            self._close(key, f"{clause} is back to its usual rate: {_rate(recent)}.")
            for hour in self._state.hours:  # The bad hours are neither the norm nor a new incident.
                if incident.opened <= hour.start < start:
                    hour.clauses.pop(clause, None)

    def _counts(self, clause: str, *, since: float = 0, until: float | None = None) -> Counts:
        """Add up a clause's counts over the hours that start in a range, which by default reaches to now."""
        end = self._now + 1 if until is None else until
        return _total(hour.clauses.get(clause, (0, 0)) for hour in self._state.hours if since <= hour.start < end)


def _total(counts: Iterable[tuple[int, int]]) -> Counts:
    pairs = list(counts)
    return Counts(runs=sum(runs for runs, _ in pairs), failed=sum(failed for _, failed in pairs))


def _rate(counts: Counts) -> str:
    return f"{1 - counts.failure_rate:.1%} of {counts.runs:,}"


def _deviations(normal: Counts, recent: Counts) -> float:
    """Say by how many standard deviations the recent runs failed more often than is normal, or return 0.

    The figure is the root of the likelihood-ratio statistic, which holds even where failures are rare.
    """
    if not (normal.runs and recent.runs) or recent.failure_rate <= normal.failure_rate:
        return 0
    apart = _log_likelihood(normal) + _log_likelihood(recent)
    together = _log_likelihood(_total([normal, recent]))
    return sqrt(max(0, 2 * (apart - together)))


def _log_likelihood(counts: Counts) -> float:
    """Return the log of the chance of these very results, at the failure rate that fits them best."""
    return sum(n * log(n / counts.runs) for n in (counts.failed, counts.runs - counts.failed) if n)
