"""Joins what lies across traces: a turn whose model calls are each a trace, and the turns of one conversation."""

from collections import OrderedDict
from collections.abc import Iterator

from gatewright.runs import Run
from gatewright.runs.run import total

MOST_REMEMBERED = 20_000


class Stitcher:
    def __init__(self) -> None:
        self._open: OrderedDict[tuple[str | None, str | None], Run] = OrderedDict()
        self._latest: OrderedDict[str, Run] = OrderedDict()

    def add(self, runs: list[Run]) -> Iterator[Run]:
        """The runs in order of time. One that a later trace may continue is held back."""
        for run in sorted(runs, key=_time):
            for call in (run.calls or ()) if self._open else ():
                if call.ok is not None and (earlier := self._open.pop((run.query, call.id), None)):
                    run.usage, run.time = total([earlier.usage, run.usage]), earlier.time
                    run.metadata["earlier_traces"] = [*earlier.metadata.get("earlier_traces", ()), earlier.trace_id]
            if is_unanswered(run):
                key = run.query, run.messages[-1].calls[0].id
                yield from filter(None, [self._open.pop(key, None)])
                self._open[key] = run
            else:
                yield self._with_history(run)
            if len(self._open) > MOST_REMEMBERED:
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
        if earlier and all(message.role == "system" for message in run.history):
            if earlier.time and run.time and earlier.time > run.time:  # It came late, and what was before it is gone.
                run.missing.append("history")
            else:
                run.history += [
                    message for message in (*earlier.history, *earlier.messages) if message.role != "system"
                ]
                run.missing += ["history"] * bool({"history", "query", "calls"} & set(earlier.missing))
        self._latest[run.conversation_id] = run
        if len(self._latest) > MOST_REMEMBERED:
            self._latest.popitem(last=False)
        return run


def is_unanswered(run: Run) -> bool:
    """It ends with the model asking for tools, and nothing after."""
    calls = run.messages[-1].calls if run.messages else None
    return bool(calls and calls[0].id and run.error is None and all(call.ok is None for call in calls))


def _time(run: Run) -> float:
    return run.time.timestamp() if run.time else 0
