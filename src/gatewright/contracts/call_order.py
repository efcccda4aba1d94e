"""Which of a conversation's calls and handoffs came before which."""

from bisect import bisect_left
from collections.abc import Container

from gatewright.runs import Call, Run
from gatewright.runs.run import HANDOFF

Rank = tuple[int, int]


class CallOrder:
    """The calls and handoffs of a run and of its history, in order. Those that were made together have none."""

    def __init__(self, run: Run) -> None:
        self._last_place = len(run.messages)
        self._handoff_places: dict[int, int] = {}
        """The index of its message for each handoff, by `id()`, that was not made together with ordinary calls."""
        own = [call for message in run.messages for call in message.calls]
        if HANDOFF in [call.type for call in own]:
            self._place_handoffs(run)
        self._ranks = list(map(self.rank, own))
        if self._ranks != sorted(self._ranks):
            own.sort(key=self.rank)
            self._ranks.sort()
        self.calls = [call for message in run.history for call in message.calls] + own

    def _place_handoffs(self, run: Run) -> None:
        for place, message in enumerate(run.messages):
            ordinary_steps = {call.step for call in message.calls if call.type != HANDOFF}
            self._handoff_places |= {id(call): place for call in message.calls if call.step not in ordinary_steps}

    def rank(self, call: Call) -> Rank:
        """Return a key that sorts the run's calls. A handoff shares its step with the calls that follow it."""
        return call.step, self._handoff_places.get(id(call), self._last_place)

    def count_before(self, call: Call) -> int:
        """Return how many of `calls` came before one of the run's own."""
        return len(self.calls) - len(self._ranks) + bisect_left(self._ranks, self.rank(call))


def with_handoffs(calls: list[Call], named: Container[str]) -> list[Call]:
    """Return the ordinary calls, with only those handoffs that are named."""
    return [call for call in calls if call.type != HANDOFF or call.name in named]
