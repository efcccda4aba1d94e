"""Matches results and approvals with their calls.

A result goes to an unanswered call with its id, or else with its tool's name, latest step first: recorded ids
repeat and are sometimes absent.
"""

from gatewright.runs.json_values import parse_result
from gatewright.runs.messages.pieces import Answer, Approval
from gatewright.runs.messages.results import record_result
from gatewright.runs.run import Call

NOT_APPROVED = "Approval was denied."


class Ledger:
    """The calls of one conversation, and which of them still wait for a result."""

    def __init__(self) -> None:
        self._unanswered: list[Call] = []
        self._approved: list[Call] = []
        self._latest_by_id: dict[str | None, Call] = {}

    def add(self, call: Call) -> None:
        self._latest_by_id[call.id] = call
        if call.ok is None:
            self._unanswered.append(call)

    def decide(self, approval: Approval) -> None:
        """Note that a waiting call was approved, or fail it if it was not."""
        call = self._latest_by_id.get(approval.id) if approval.id else None
        if call is None or call.ok is not None:
            return
        if approval.approved:
            self._approved.append(call)
        else:
            self._stop_waiting(call)
            call.ok = False
            call.error = NOT_APPROVED

    def completes_approved(self, call: Call) -> bool:
        """Say whether the call carries out an approved request. If so, the request takes on its id and result."""
        for request in self._approved:
            if request.ok is None and (request.name, request.args) == (call.name, call.args):
                self._stop_waiting(request)
                request.id = call.id
                copy_result(call, request)
                self.add(request)
                return True
        return False

    def answer(self, answer: Answer) -> Call | None:
        """Give a result to its call. If it has none, return a call that is made from the result alone."""
        index = self._unanswered_index(answer)
        if index is None:
            return self._answer_again(answer)
        call = self._unanswered.pop(index)
        record_result(call, answer.result, answer.failed or call.ok is False)
        # Calls that were asked for before this result came were made together with its call.
        for later in self._unanswered[index:]:
            later.step = call.step
        return None

    def _answer_again(self, answer: Answer) -> Call | None:
        """Deal with a result that no call waits for. It may repeat a result, or add to a call that had only ended."""
        name = answer.name or ""
        earlier = self._latest_by_id.get(answer.id) if answer.id else None
        if earlier and answer.name in (None, earlier.name):
            if earlier.result is None or earlier.ok is False or earlier.result == parse_result(answer.result):
                if earlier.result is None or answer.failed:
                    record_result(earlier, answer.result, answer.failed or earlier.ok is False)
                return None
            name = earlier.name
        orphan = Call(name, id=answer.id)
        record_result(orphan, answer.result, answer.failed)
        self.add(orphan)
        return orphan

    def _unanswered_index(self, answer: Answer) -> int | None:
        """Find the call that a result answers: the first that fits, in the latest step that has one."""
        best = None
        for index, call in enumerate(self._unanswered):
            fits = call.id == answer.id if answer.id and call.id else answer.name in (None, call.name)
            if fits and (best is None or call.step > self._unanswered[best].step):
                best = index
        return best

    def _stop_waiting(self, call: Call) -> None:
        self._unanswered = [other for other in self._unanswered if other is not call]
        self._approved = [other for other in self._approved if other is not call]


def copy_result(source: Call, target: Call) -> None:
    target.result = source.result
    target.ok = source.ok
    target.error = source.error


def absorb(known: list[Call], retold: Call) -> bool:
    """Say whether a call retells one of the known calls. That one gains what it lacked, and leaves the list."""
    for index, call in enumerate(known):
        if _is_same(call, retold):
            if retold.args and not (call.args and isinstance(call.args, dict)):
                call.args = retold.args
            if call.ok is None:
                copy_result(retold, call)
            del known[index]
            return True
    return False


def _is_same(call: Call, other: Call) -> bool:
    """Say whether two accounts are of one call. Arguments that are whole in both, and differ, make them two."""
    if call.name != other.name or (call.id and other.id and call.id != other.id):
        return False
    if call.args == other.args or call.args is None or other.args is None:
        return True
    both_are_whole = all(args and isinstance(args, dict) for args in (call.args, other.args))
    return bool(call.id and other.id) and not both_are_whole
