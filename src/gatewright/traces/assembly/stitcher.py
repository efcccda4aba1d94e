"""Joins what lies across traces: a turn whose model calls are each a trace, and the turns of one conversation."""

from collections import OrderedDict
from collections.abc import Iterator

from gatewright.runs import Run
from gatewright.runs.run import Gap, total_usage
from gatewright.traces.assembly.handoffs import tool_calls

MAX_REMEMBERED = 10_000
"""How many conversations, and how many unanswered runs, are kept in memory."""
MAX_MESSAGES = 1000
"""How many messages of one conversation are kept. Some applications give all their traffic the same id."""


class Stitcher:
    """Takes runs as they are read, and gives them back whole and with the earlier turns of their conversation."""

    def __init__(self) -> None:
        self._unanswered: OrderedDict[tuple[str | None, str | None], Run] = OrderedDict()
        """The runs that a later trace may continue, by their query and the id of the call that they end on."""
        self._conversations: OrderedDict[str, Run] = OrderedDict()
        """What has been said so far in each conversation, by its id."""
        self._forgotten: set[int] = set()
        """The hashes of the conversations' ids that were dropped to save memory."""

    def add(self, runs: list[Run], *, are_whole: bool = False) -> Iterator[Run]:
        """Yield the runs in order of time. Unless they `are_whole`, hold back any that a later trace may continue."""
        for run in sorted(runs, key=_time):
            if self._unanswered:
                self._absorb_earlier_traces(run)
            if is_unanswered(run) and not are_whole:
                key = run.query, tool_calls(run.messages[-1])[0].id
                if key in self._unanswered:
                    yield self._unanswered.pop(key)
                self._unanswered[key] = run
            else:
                yield self._with_history(run)
            if len(self._unanswered) > MAX_REMEMBERED:
                yield self._release_oldest()

    def knows(self, conversation_id: str | None) -> bool:
        return conversation_id in self._conversations

    def remember(self, runs: list[Run]) -> None:
        """Take note of earlier turns, without giving them out again."""
        for run in sorted(runs, key=_time):
            self._with_history(run)

    def rest(self) -> Iterator[Run]:
        """Yield the runs that are still held back."""
        while self._unanswered:
            yield self._release_oldest()

    def _release_oldest(self) -> Run:
        _, run = self._unanswered.popitem(last=False)
        return self._with_history(run)

    def _absorb_earlier_traces(self, run: Run) -> None:
        """Drop each held run whose last call this run answers. This run takes over its usage and its start."""
        for call in (call for message in run.messages for call in message.calls):
            if call.ok is None:
                continue
            if earlier := self._unanswered.pop((run.query, call.id), None):
                run.usage = total_usage([earlier.usage, run.usage])
                run.time = earlier.time
                run.unread = list(dict.fromkeys([*earlier.unread, *run.unread]))
                if run.unread and "calls" not in run.missing:
                    run.missing.append("calls")
                run.metadata["earlier_traces"] = [*earlier.metadata.get("earlier_traces", ()), earlier.trace_id]

    def _with_history(self, run: Run) -> Run:
        """Give a run the earlier turns of its conversation if it has none, and remember it for the next turn."""
        if run.conversation_id is None:
            return run
        earlier = self._conversations.pop(run.conversation_id, None)
        if all(message.role == "system" for message in run.history):
            if hash(run.conversation_id) in self._forgotten or (earlier and _time(earlier) > _time(run)):
                run.missing.append("history")
            elif earlier:
                run.history += earlier.messages
                if {"history", "query", "calls"} & set(earlier.missing):
                    run.missing.append("history")
        said = [message for message in (*run.history, *run.messages) if message.role != "system"]
        missing: list[Gap] = ["history"] if len(said) > MAX_MESSAGES else run.missing
        self._conversations[run.conversation_id] = Run(messages=said[-MAX_MESSAGES:], missing=missing, time=run.time)
        if len(self._conversations) > MAX_REMEMBERED:
            oldest_id, _ = self._conversations.popitem(last=False)
            self._forgotten.add(hash(oldest_id))
        return run


def is_unanswered(run: Run) -> bool:
    """Say whether a run ends with the model asking for tools, and nothing after."""
    if not (run.messages and run.messages[-1].calls):
        return False
    calls = tool_calls(run.messages[-1])
    return bool(calls and calls[0].id and run.error is None and all(call.ok is None for call in calls))


def _time(run: Run) -> float:
    return run.time.timestamp() if run.time else 0
