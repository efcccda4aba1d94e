"""Joins what lies across traces: a turn whose model calls are each a trace, and the turns of one conversation."""

from collections import OrderedDict
from collections.abc import Iterator

from gatewright.runs import Run
from gatewright.runs.run import Gap, total_usage

MAX_REMEMBERED = 10_000
LONGEST = 1000
"""Messages of one conversation. Some applications give all their traffic the same id."""


class Stitcher:
    def __init__(self) -> None:
        self._open: OrderedDict[tuple[str | None, str | None], Run] = OrderedDict()
        self._latest: OrderedDict[str, Run] = OrderedDict()
        self._forgotten: set[int] = set()

    def add(self, runs: list[Run], *, are_whole: bool = False) -> Iterator[Run]:
        """The runs in order of time. One that a later trace may continue is held back, unless they `are_whole`."""
        for run in sorted(runs, key=_time):
            for call in (run.calls or ()) if self._open else ():
                if call.ok is not None and (earlier := self._open.pop((run.query, call.id), None)):
                    run.usage, run.time = total_usage([earlier.usage, run.usage]), earlier.time
                    run.metadata["earlier_traces"] = [*earlier.metadata.get("earlier_traces", ()), earlier.trace_id]
            if is_unanswered(run) and not are_whole:
                key = run.query, run.messages[-1].calls[0].id
                yield from filter(None, [self._open.pop(key, None)])
                self._open[key] = run
            else:
                yield self._with_history(run)
            if len(self._open) > MAX_REMEMBERED:
                yield self._with_history(self._open.popitem(last=False)[1])

    def knows(self, conversation_id: str | None) -> bool:
        return conversation_id in self._latest

    def remember(self, runs: list[Run]) -> None:
        """Earlier turns, which are not given out again."""
        for run in sorted(runs, key=_time):
            self._with_history(run)

    def rest(self) -> Iterator[Run]:
        while self._open:
            yield self._with_history(self._open.popitem(last=False)[1])

    def _with_history(self, run: Run) -> Run:
        if run.conversation_id is None:
            return run
        earlier = self._latest.pop(run.conversation_id, None)
        if all(message.role == "system" for message in run.history):
            if hash(run.conversation_id) in self._forgotten or (earlier and _time(earlier) > _time(run)):
                run.missing.append("history")
            elif earlier:
                run.history += earlier.messages
                run.missing += ["history"] * bool({"history", "query", "calls"} & set(earlier.missing))
        said = [message for message in (*run.history, *run.messages) if message.role != "system"]
        missing: list[Gap] = ["history"] if len(said) > LONGEST else run.missing
        self._latest[run.conversation_id] = Run(messages=said[-LONGEST:], missing=missing, time=run.time)
        if len(self._latest) > MAX_REMEMBERED:
            self._forgotten.add(hash(self._latest.popitem(last=False)[0]))
        return run


def is_unanswered(run: Run) -> bool:
    """It ends with the model asking for tools, and nothing after."""
    calls = run.messages[-1].calls if run.messages else None
    return bool(calls and calls[0].id and run.error is None and all(call.ok is None for call in calls))


def _time(run: Run) -> float:
    return run.time.timestamp() if run.time else 0
