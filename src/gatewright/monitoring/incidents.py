"""When to alert: once as an incident opens, and once as it ends."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from math import log, sqrt
from typing import Literal

from msgspec import Struct

from gatewright.monitoring.state import Hour, Incident, WatchState
from gatewright.project.settings import WatchSettings

HOUR = 3600
KEPT_HOURS = 8 * 24
WINDOWS = (1, 6, 24)
"""The latest hours that are held against all before them."""
ALARM, CALM = 4.5, 1.0
"""In standard deviations. The first is high because every clause is tested three ways, every hour."""
MIN_EXPECTED = 20
"""A silence matters only if so many runs would usually have come."""

Counts = tuple[int, int]
"""Runs that a clause applied to, and those that did not pass."""


class Alert(Struct, kw_only=True):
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
    def __init__(self, state: WatchState, settings: WatchSettings, now: float) -> None:
        self._state, self._settings, self._now = state, settings, now
        self.alerts: list[Alert] = []

    def source(self, problem: str | None) -> None:
        self._set("source", problem and f"Traces cannot be read. {problem}", "Traces can be read again.")

    def traffic(self, runs: int, blind: int, clauses: Mapping[str, Counts]) -> None:
        state, now = self._state, self._now
        if runs:
            if not state.hours or state.hours[-1].start != now // HOUR * HOUR:
                state.hours = [*(h for h in state.hours if h.start > now - KEPT_HOURS * HOUR), Hour(now // HOUR * HOUR)]
            hour = state.hours[-1]
            hour.runs, state.last_traffic = hour.runs + runs, now
            hour.clauses |= {name: _sum([hour.clauses.get(name, (0, 0)), counts]) for name, counts in clauses.items()}
        if runs or self._is_silent():
            hours = (now - (state.last_traffic or now)) / HOUR
            self._set(
                "silence", None if runs else f"No trace has come for {hours:.1f} hours.", "Traces are coming again."
            )
        if runs and (blind == 0 or (blind >= 3 and blind > runs / 2)):
            problem = f"{blind} of {runs} traces are incomplete or hold no content." if blind else None
            self._set("telemetry", problem, "Traces are whole again.")

    def violations(self, clause: str, traces: list[str], failed: int, runs: int) -> None:
        known = self._state.incidents.get(key := f"violation {clause}")
        if failed:
            self._set(key, f"{clause} failed on {failed} live runs. Traces: {', '.join(traces)}.", "")
        elif known and runs and self._now - known.last >= 60 * self._settings.clear_minutes:
            self._set(key, None, f"{clause} has not failed for {(self._now - known.last) / 60:.0f} minutes.")

    def drops(self, clause: str, tolerance: float) -> None:
        if known := self._state.incidents.get(key := f"drop {clause}"):
            recent = self._counts(clause, self._now - 3 * HOUR, self._now + 1)
            if known.normal and recent[0] >= MIN_EXPECTED and _deviations(known.normal, recent) < CALM:
                self._set(key, None, f"{clause} is back to its usual rate: {_rate(recent)}.")
                for hour in self._state.hours:  # The bad hours are neither the norm nor a new incident.
                    if known.opened <= hour.start < self._now - 3 * HOUR:
                        hour.clauses.pop(clause, None)
            return
        for hours in WINDOWS:
            start = (self._now // HOUR - hours + 1) * HOUR
            normal, recent = self._counts(clause, 0, start), self._counts(clause, start, self._now + 1)
            if _deviations(normal, recent) > ALARM and recent[1] / recent[0] - normal[1] / normal[0] > tolerance:
                self._set(key, f"{clause} passed {_rate(recent)} in the last {hours} h, down from {_rate(normal)}.", "")
                self._state.incidents[key] = Incident(start, self._now, normal)
                return

    def _set(self, key: str, problem: str | None, all_clear: str) -> None:
        incidents = self._state.incidents
        if problem and key in incidents:
            incidents[key].last = self._now
        elif problem:
            incidents[key] = Incident(self._now, self._now)
            self.alerts.append(Alert(incident=key, state="open", message=problem, time=self._now))
        elif incidents.pop(key, None):
            self.alerts.append(Alert(incident=key, state="clear", message=all_clear, time=self._now))

    def _counts(self, clause: str, start: float, end: float) -> Counts:
        return _sum(hour.clauses.get(clause, (0, 0)) for hour in self._state.hours if start <= hour.start < end)

    def _is_silent(self) -> bool:
        """Longer than any pause of the past week, such as a night, and long enough to be no chance."""
        hours, last = self._state.hours, self._state.last_traffic
        if last is None or not hours:
            return False
        silence, pauses = self._now - last, (later.start - earlier.start for earlier, later in pairwise(hours))
        usual = sum(hour.runs for hour in hours) / (hours[-1].start - hours[0].start + HOUR)
        least = max(60 * self._settings.quiet_minutes, 1.5 * max(pauses, default=0))
        return silence >= least and usual * silence >= MIN_EXPECTED


def _sum(counts: Iterable[Counts]) -> Counts:
    pairs = list(counts)
    return sum(pair[0] for pair in pairs), sum(pair[1] for pair in pairs)


def _rate(counts: Counts) -> str:
    return f"{1 - counts[1] / counts[0]:.1%} of {counts[0]:,}"


def _deviations(normal: Counts, recent: Counts) -> float:
    """The root of the likelihood-ratio statistic, if the recent runs failed more often; it holds for rare failures."""
    if not (normal[0] and recent[0]) or recent[1] / recent[0] <= normal[1] / normal[0]:
        return 0

    def likelihood(runs: int, failed: int) -> Iterator[float]:
        return (count * log(count / runs) for count in (failed, runs - failed) if count)

    apart = sum(likelihood(*normal)) + sum(likelihood(*recent))
    return sqrt(max(0, 2 * (apart - sum(likelihood(*_sum([normal, recent]))))))
