"""Decides when a live run is ready to be scored: once it is whole or has waited long enough, and only once."""

import re
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from gatewright.monitoring.scores import Scores
from gatewright.project import Project
from gatewright.runs import Run
from gatewright.traces.assembly.stitcher import Stitcher, is_unanswered
from gatewright.traces.reader import Trace
from gatewright.traces.sources.base import FileRange, TraceSource, Waiting

MAX_TURNS_TO_RECALL = 200
LAST_PLAUSIBLE_TIME = 2**32
"""This is in the year 2106. Times near the end of the calendar are placeholders, and overflow."""


class ReadyRun(NamedTuple):
    run: Run
    key: str
    """This tells the run from every other: its trace's id, with `#1`, `#2` and so on for the trace's later turns."""
    places: list[FileRange]
    """Where the run can be read again. It is kept only if a later pass may need that."""


class TraceBuffer:
    """Holds the runs of one pass until they are ready. What is still in `waiting` at the end is read by the next."""

    def __init__(
        self, project: Project, source: TraceSource, scores: Scores, waited: Mapping[str, Waiting], now: float
    ) -> None:
        """`waited` holds the traces that the pass before left waiting."""
        self._project, self._source, self._scores, self._waited, self._now = project, source, scores, waited, now
        self.waiting: dict[str, Waiting] = {}
        self._read_again: set[str] = set()
        self._stitcher = Stitcher()
        self._in_stitcher: dict[int, tuple[str, list[FileRange]]] = {}
        """The key and the places of each run that the stitcher has been given, by the run's identity."""

    def add(self, traces: list[Trace]) -> list[ReadyRun]:
        """Take traces that were just read, and return the runs that are ready."""
        self._read_again.update(trace.id for trace in traces if trace.id in self._waited)
        whole = [
            trace for trace in traces if trace.has_root or self._has_waited(trace.id, self._source.ranges_of(trace))
        ]
        new = self._unscored(whole)
        for trace, run, key in new:
            if self._has_lost_spans(trace):
                run.missing.append("calls")
            is_needed_again = run.conversation_id or is_unanswered(run)
            self._in_stitcher[id(run)] = key, self._source.ranges_of(trace) if is_needed_again else []
        self._recall_earlier_turns([run for _, run, _ in new])
        recorded = self._stitcher.add([run for trace, run, _ in new if trace.is_recorded], are_whole=True)
        traced = self._stitcher.add([run for trace, run, _ in new if not trace.is_recorded])
        return self._released([*traced, *recorded])

    def finish(self) -> list[ReadyRun]:
        """Return the runs that have waited long enough for the rest of their turn, or whose file is gone."""
        unanswered = self._released(self._stitcher.rest())
        ready = [item for item in unanswered if self._has_waited(_trace_of(item.key), item.places)]
        for trace_id in sorted(self._waited.keys() - self._read_again):
            if self._has_waited(trace_id, self._waited[trace_id].places):
                ready.append(ReadyRun(Run(trace_id=trace_id, missing=["query", "reply", "calls", "end"]), trace_id, []))
        return ready

    def time_of(self, run: Run) -> float:
        """Return the run's own time, or the present if it has none that can be right."""
        seconds = run.time.timestamp() if run.time else self._now
        return seconds if 0 <= seconds <= LAST_PLAUSIBLE_TIME else self._now

    def conversation_of(self, run: Run) -> str | None:
        """Return a keyed hash of the run's conversation id, which may be stored where the id may not."""
        return run.conversation_id and self._project.redactor.keyed_hash(run.conversation_id)

    def _has_lost_spans(self, trace: Trace) -> bool:
        """Say whether spans that an earlier pass read of the trace were in a file that is now gone."""
        if trace.id not in self._waited:
            return False
        files = {fingerprint for fingerprint, *_ in self._source.ranges_of(trace)}
        return any(fingerprint not in files for fingerprint, *_ in self._waited[trace.id].places)

    def _released(self, runs: Iterable[Run]) -> list[ReadyRun]:
        return [ReadyRun(run, *self._in_stitcher.pop(id(run))) for run in runs]

    def _unscored(self, traces: list[Trace]) -> list[tuple[Trace, Run, str]]:
        runs = [
            (trace, run, f"{trace.id}#{turn}" if turn else trace.id)
            for trace in traces
            for turn, run in enumerate(trace.runs)
        ]
        scored = self._scores.already_scored([key for _, _, key in runs], [self.time_of(run) for _, run, _ in runs])
        return [(trace, run, key) for trace, run, key in runs if key not in scored]

    def _has_waited(self, trace_id: str, places: list[FileRange]) -> bool:
        """Say whether a trace has waited long enough. If it has not, it is put among the waiting."""
        since = self._waited[trace_id].since if trace_id in self._waited else self._now
        if self._now - since < 60 * self._project.settings.watch.wait_minutes:
            self.waiting[trace_id] = Waiting(since, places)
        return trace_id not in self.waiting

    def _recall_earlier_turns(self, runs: list[Run]) -> None:
        """Read again the earlier turns of conversations that go on, so that clauses can look back over them."""
        lacking = [
            (run, str(self.conversation_of(run)))
            for run in runs
            if run.conversation_id
            and all(message.role == "system" for message in run.history)
            and not self._stitcher.knows(run.conversation_id)
        ]
        conversations = {conversation for _, conversation in lacking}
        turns = self._scores.earlier_turns(conversations, [self.time_of(run) for run, _ in lacking])
        wanted = {
            _trace_of(key): places
            for earlier in turns.values()
            for key, places in list(earlier.items())[-MAX_TURNS_TO_RECALL:]
        }
        recalled = self._source.read_again(wanted, self._now) if wanted else []
        self._stitcher.remember([run for trace in recalled for run in trace.runs])
        recalled_ids = {trace.id for trace in recalled}
        for run, conversation in lacking:
            if any(_trace_of(key) not in recalled_ids for key in turns.get(conversation, ())):
                run.missing.append("history")


def _trace_of(key: str) -> str:
    return re.sub(r"#\d+$", "", key)
