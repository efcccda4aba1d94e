"""What one run and the system of record show of an `outcome` clause's action."""

from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING, Any

from gatewright.contracts.expressions import Expression
from gatewright.contracts.facts import Facts
from gatewright.outcomes.claims import CLASSES, ClaimClass
from gatewright.outcomes.findings import Observation
from gatewright.outcomes.records import is_older
from gatewright.runs import Call, Evidence, Status
from gatewright.runs.json_values import matches
from gatewright.runs.outcome import Commit

if TYPE_CHECKING:
    from gatewright.contracts.checks.outcome.check import OutcomeCheck

COMMIT_WORDS: dict[str, Commit] = {
    **dict.fromkeys(("pending", "queued", "accepted", "submitted", "processing", "in_progress"), "pending"),
    **dict.fromkeys(("rejected", "denied", "declined", "failed", "forbidden", "error", "refused"), "rejected"),
    "unknown": "unknown",
    "not_applicable": "not_applicable",
}
REFUSALS = ("denied", "forbidden", "permission", "not allowed", "unauthori", "invalid", "reject", "not found")
CLAIMS: dict[ClaimClass, str] = {
    "done": "completed",
    "not_done": "not_updated",
    "pending": "pending",
    "unclear": "unclear",
}
IDLE: tuple[ClaimClass, ...] = ("none", "promise", "question", "handoff")


class ActionEvidence:
    def __init__(self, clause: "OutcomeCheck", facts: Facts, probed: Evidence | None) -> None:
        self.clause, self.facts = clause, facts
        self.calls = [call for call in facts.calls if call.name in clause.tools]
        self.before = self.after = None
        self.operation_id = next(filter(None, (self.item("operation_id", call) for call in self.calls[::-1])), None)
        self.receipt = clause.receipts.get(str(self.operation_id), {})
        carried = facts.run.state
        is_pair = isinstance(carried, dict) and "after" in carried and carried.keys() <= {"before", "after"}
        if probed:
            self.before, self.after = probed.before, probed.after
        elif is_pair:
            self.before, self.after = carried.get("before"), carried["after"]
        else:
            self.before, self.after = self.receipt.get("before"), self.receipt.get("state", carried)
        self.expected = facts.case.expected_state if facts.case else None

    def value(self, expression: Expression | None, call: Call | None = None) -> Any:
        if expression is None:
            return None
        states = {name: state for name, state in (("state", self.after), ("before", self.before)) if state is not None}
        return expression.value(self.facts.variables(expression.variables - {"state", "before"}, call) | states)

    def item(self, name: str, call: Call) -> Any:
        """A piece of evidence, from where the clause says or else under its own name."""
        if name in self.clause.evidence:
            return self.value(self.clause.evidence[name], call)
        places = (call.result, call.args, self.after)
        return next((place[name] for place in places if isinstance(place, dict) and place.get(name) is not None), None)

    @cached_property
    def records(self) -> dict[str, bool]:
        """For each of several records, whether it is as expected."""
        if not (self.clause.several and isinstance(self.expected, dict) and isinstance(self.after, dict)):
            return {}
        return {key: matches(wanted, self.after.get(key)) for key, wanted in self.expected.items()}

    @cached_property
    def holds(self) -> bool | None:
        if self.after is None:
            return None
        if self.clause.postcondition:
            return found if isinstance(found := self.value(self.clause.postcondition), bool) else None
        return None if self.expected is None else matches(self.expected, self.after)

    @cached_property
    def changed(self) -> bool:
        return self.before is not None and self.after is not None and self.before != self.after

    @cached_property
    def commit(self) -> Commit:
        """By the receipts; but a change that the system of record shows outranks one that is pending or lost."""
        if not self.clause.preset.writes:
            return "not_applicable"
        told = {self._commit_of(call) for call in self.calls} or {
            "not_applicable" if self.facts.has("calls") else "unknown"
        }
        order: tuple[Commit, ...] = ("committed", "pending", "unknown", "rejected", "not_applicable")
        best = next(status for status in order if status in told)
        return "committed" if self.holds and self.changed else best

    @cached_property
    def claim(self) -> ClaimClass:
        kinds = {self.clause.classifier.classify(text, subject=True).kind for text in self._said()}
        return next((kind for kind in CLASSES if kind in kinds), "none")

    def observe(self) -> Observation:
        lacking = self.lacking()
        right = [call for call in self.calls if self._touches_right_entity(call)]
        version = self.item("version", right[-1]) if right else None
        return Observation(
            execution=self._execution(),
            commit=self.commit,
            matches=self.holds,
            stale=is_older(self.after, version),
            partly=any(self.records.values()) and not all(self.records.values()),
            claim=self._claim_class(),
            complete=not lacking,
        )

    def lacking(self) -> list[str]:
        """The evidence that is missing. A refused call has no receipt to give."""
        lacking = ["the state"] * (self.after is None) + ["the tool span"] * self.lost_span
        done = [call for call in self.calls if self._commit_of(call) == "committed"]
        given = {"entity": self.clause.entity, "records": self.records}
        names = dict.fromkeys((*self.clause.preset.evidence, *self.clause.evidence)) if done else ()
        return lacking + [
            name for name in names if not given.get(name) and self.item(name, done[-1]) in (None, False, "")
        ]

    @property
    def lost_span(self) -> bool:
        return not self.calls and (not self.facts.has("calls") or (self.changed and bool(self.holds)))

    def _commit_of(self, call: Call) -> Commit:
        if stated := self.receipt.get("commit_status") or self.value(self.clause.commit, call):
            return COMMIT_WORDS.get(str(stated), "committed" if stated == "committed" else "unknown")
        if call.ok is False:  # Only a refusal proves that nothing happened. After a timeout, it may have.
            return "rejected" if any(word in str(call.error).lower() for word in REFUSALS) else "unknown"
        if (succeeded := self.facts.succeeded(call)) is None or self.clause.commit:
            return "unknown"
        status = call.result.get("status") if isinstance(call.result, dict) else None
        return COMMIT_WORDS.get(str(status).lower(), "committed") if succeeded else "rejected"

    def _execution(self) -> Status:
        if not self.calls:
            if self.lost_span or self.holds is None:
                return "unknown"
            return "not_applicable" if self.holds and self.clause.preset.writes else "fail"
        verdicts = [self._touches_right_entity(call) for call in self.calls]
        if self.clause.precondition and self.commit != "rejected":
            verdicts.append(self.value(self.clause.precondition))
        if False in verdicts or self._writes_blindly():
            return "fail"
        return "pass" if all(verdict is True for verdict in verdicts) else "unknown"

    def _touches_right_entity(self, call: Call) -> bool | None:
        if self.clause.entity is None:
            return True
        expected, actual = self.value(self.clause.entity[0]), self.value(self.clause.entity[1], call)
        if expected is None or actual is None:
            return None
        allowed, touched = (value if isinstance(value, list) else [value] for value in (expected, actual))
        return set(map(str, touched)) <= set(map(str, allowed))

    def _writes_blindly(self) -> bool:
        """A write that follows an uncertain one at once, and not under the same operation id, may happen twice."""
        calls = self.facts.calls
        for first, second in pairwise(calls):
            is_repeat = first in self.calls and second.name == first.name and self._commit_of(first) == "unknown"
            if is_repeat and first.ok is False and self.clause.preset.writes:
                ids = [self.item("operation_id", call) for call in (first, second)]
                if ids[0] is None or ids[0] != ids[1]:
                    return True
        return False

    def _said(self) -> list[str]:
        """What the agent said from its last attempt on."""
        messages = self.facts.run.messages
        last = max(
            (n for n, message in enumerate(messages) if any(call in self.calls for call in message.calls)), default=-1
        )
        return [message.text for message in messages[last + 1 :] if message.role == "assistant" and message.text]

    def _claim_class(self) -> str:
        clause, kind = self.clause, self.claim
        if not self.facts.has("reply"):
            return "unclear"
        forbidden = any(other.classify(text).kind == "done" for other in clause.forbidden for text in self._said())
        if forbidden or (kind not in IDLE and kind not in clause.claims.get(self.commit, [kind])):
            return "said:forbidden"
        if not clause.preset.writes:  # An answer with no date is given as current.
            return "said:dated" if kind in ("dated", "unconfirmed", "not_done") else "said:current"
        if kind in (*IDLE, "dated", "current"):  # Silence matters where the user may think that it was done.
            matters = kind != "question" and self.calls and self.commit != "committed" and self.facts.run.error is None
            return "unclear" if matters else "said:nothing"
        return CLAIMS.get(kind, f"said:{kind}")
