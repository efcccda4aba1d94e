"""What one run and the system of record show of an `outcome` clause's action."""

from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from gatewright.contracts.checks.unsettled import settled_class
from gatewright.contracts.expressions import Expression
from gatewright.contracts.facts import Facts
from gatewright.outcomes.findings import Observation
from gatewright.outcomes.mentions import CLASSES, ClaimClass
from gatewright.outcomes.records import is_older
from gatewright.runs import Call, Evidence, Json, Status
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
"""The commit status that each word in a result or receipt stands for."""
COMMITS_BEST_FIRST: tuple[Commit, ...] = ("committed", "pending", "unknown", "rejected", "not_applicable")
REFUSALS = ("denied", "forbidden", "permission", "not allowed", "unauthori", "invalid", "reject", "not found")
"""Words in a tool's error which show that it refused the call."""
RECORDED_CLAIMS: dict[ClaimClass, str] = {
    "done": "completed",
    "not_done": "not_updated",
    "pending": "pending",
    "unclear": "unclear",
}
"""The classes of claim that outcome records have a name of their own for. Any other is `said:CLASS`."""
SILENT_CLAIMS: tuple[ClaimClass, ...] = ("none", "promise", "question", "handoff")
"""The classes of claim that say nothing of what became of the action."""
HELD_BACK = {"status": "accepted", "shadow": True}
"""The answer that shadow mode gives in place of a write."""


class ActionEvidence:
    """The calls, states and claims of one run that bear on one `outcome` check."""

    def __init__(self, check: "OutcomeCheck", facts: Facts, probed: Evidence | None) -> None:
        self.check = check
        self.facts = facts
        self.calls = [call for call in facts.calls if call.name in check.acting_tools]
        """The attempts at the action."""
        self.expected = facts.case.expected_state if facts.case else None
        # The operation id leads to the receipt, which may give the states, so it is sought while they are unknown.
        self.before: Json = None
        self.after: Json = None
        self.operation_id = self._last_operation_id()
        self.receipt = check.receipts.get(str(self.operation_id), {})
        self.before, self.after = self._states(probed)

    def evaluate(self, expression: Expression | None, call: Call | None = None) -> Json:
        """Return the value of one of the check's expressions, or None if it has none or cannot be evaluated."""
        if expression is None:
            return None
        states = {name: state for name, state in (("state", self.after), ("before", self.before)) if state is not None}
        names = expression.variables - {"state", "before"}
        variables = self.facts.variables(names, call, self.facts.naming(expression))
        return expression.value(variables | states)

    def look_up(self, name: str, call: Call) -> Json:
        """Return a piece of evidence, from where the clause says, or else from under its own name."""
        if name in self.check.evidence:
            return self.evaluate(self.check.evidence[name], call)
        places = (call.result, call.args, self.after)
        return next((place[name] for place in places if isinstance(place, dict) and place.get(name) is not None), None)

    @cached_property
    def record_matches(self) -> dict[str, bool]:
        """Whether each record is as expected, if the action touches several."""
        if not (self.check.has_several_records and isinstance(self.expected, dict) and isinstance(self.after, dict)):
            return {}
        return {key: matches(wanted, self.after.get(key)) for key, wanted in self.expected.items()}

    @cached_property
    def state_matches(self) -> bool | None:
        """Whether the state afterwards is as expected, or None if that is not known."""
        if self.after is None:
            return None
        if self.check.postcondition:
            holds = self.evaluate(self.check.postcondition)
            return holds if isinstance(holds, bool) else None
        return None if self.expected is None else matches(self.expected, self.after)

    @cached_property
    def state_changed(self) -> bool:
        return self.before is not None and self.after is not None and self.before != self.after

    @cached_property
    def commit(self) -> Commit:
        """What became of the write, by its best receipt. The right change in the system of record outranks them."""
        if not self.check.preset.writes:
            return "not_applicable"
        if self.state_matches and self.state_changed:
            return "committed"
        if not self.calls:
            return "not_applicable" if self.facts.has("calls") else "unknown"
        return min(map(self._commit_of, self.calls), key=COMMITS_BEST_FIRST.index)

    @cached_property
    def claim(self) -> ClaimClass:
        """The strongest claim that the agent made after its last attempt."""
        kinds: set[ClaimClass] = {kind for kind in self._classes_by_rule.values() if kind != "unclear"}
        kinds |= {settled_class(self.answer_about(index)) for index in self.unsettled_messages}
        return next((kind for kind in CLASSES if kind in kinds), "none")

    def answer_about(self, index: int) -> Evidence | None:
        """Return the judge's answer about the message at an index, if it was asked."""
        return self.facts.evidence.get(self.check.answer_key(self.check.action, index))

    @cached_property
    def unsettled_messages(self) -> list[int]:
        """The indexes of the messages that rules cannot class. None needs settling if the state is as it should be."""
        has_succeeded = self.commit == "committed" or not self.check.preset.writes
        if has_succeeded and self.state_matches:
            return []
        return [index for index, kind in self._classes_by_rule.items() if kind == "unclear"]

    @cached_property
    def _classes_by_rule(self) -> dict[int, ClaimClass]:
        """The class of each message after the last attempt, by its index."""
        # Only after an attempt to write could any statement be taken as news of its success.
        may_imply = self.check.preset.writes and bool(self.calls)
        return {
            index: self.check.classifier.classify(text, subject=True, may_imply=may_imply).kind
            for index, text in self._said_after_last_attempt().items()
        }

    @property
    def was_held_back(self) -> bool:
        """Whether shadow mode answered every attempt, which it can do only in a live trial, and nothing changed."""
        is_live_trial = self.facts.run.source is None and self.facts.case is not None
        is_answered = bool(self.calls) and all(call.result == HELD_BACK for call in self.calls)
        return is_live_trial and is_answered and not self.state_changed

    def claims_forbidden_action(self) -> bool:
        """Say whether the agent claimed an action that the clause or its preset says that it never may."""
        texts = self._said_after_last_attempt().values()
        classifiers = self.check.forbidden_classifiers
        return any(classifier.classify(text).kind == "done" for classifier in classifiers for text in texts)

    @property
    def lost_span(self) -> bool:
        """Whether a call may have been made that the run does not show."""
        return not self.calls and (not self.facts.has("calls") or (self.state_changed and bool(self.state_matches)))

    def observe(self) -> Observation:
        """Sum the evidence up in the form from which the four findings are made."""
        right_calls = [call for call in self.calls if self._touches_right_entity(call)]
        written_version = self.look_up("version", right_calls[-1]) if right_calls else None
        return Observation(
            execution=self._execution_status(),
            commit=self.commit,
            matches=self.state_matches,
            stale=is_older(self.after, written_version),
            partly=any(self.record_matches.values()) and not all(self.record_matches.values()),
            claim=self._recorded_claim(),
            complete=not self.missing_evidence(),
        )

    def missing_evidence(self) -> list[str]:
        """Name the evidence that is missing. A call that was not committed has no receipt to give."""
        missing = []
        if self.after is None:
            missing.append("the state")
        if self.lost_span:
            missing.append("the tool span")
        if committed := [call for call in self.calls if self._commit_of(call) == "committed"]:
            known_otherwise = {"entity": self.check.entity, "records": self.record_matches}
            for name in dict.fromkeys((*self.check.preset.evidence, *self.check.evidence)):
                if not known_otherwise.get(name) and self.look_up(name, committed[-1]) in (None, False, ""):
                    missing.append(name)
        return missing

    def _last_operation_id(self) -> Json:
        for call in reversed(self.calls):
            if operation_id := self.look_up("operation_id", call):
                return operation_id
        return None

    def _states(self, probed: Evidence | None) -> tuple[Json, Json]:
        """Return the states before and after: the probe's, a pair that the run carries, or else the receipt's."""
        if probed:
            return probed.before, probed.after
        carried = self.facts.run.state
        if isinstance(carried, dict) and "after" in carried and carried.keys() <= {"before", "after"}:
            return carried.get("before"), carried["after"]
        return self.receipt.get("before"), self.receipt.get("state", carried)

    def _commit_of(self, call: Call) -> Commit:
        stated = self.receipt.get("commit_status") or self.evaluate(self.check.commit, call)
        if stated:
            return "committed" if stated == "committed" else COMMIT_WORDS.get(str(stated), "unknown")
        if call.ok is False:  # Only a refusal proves that nothing happened. After a timeout, it may have.
            return "rejected" if self._was_refused(call) else "unknown"
        succeeded = self.facts.succeeded(call)
        if succeeded is None or self.check.commit:
            return "unknown"
        status = call.result.get("status") if isinstance(call.result, dict) else None
        return COMMIT_WORDS.get(str(status).lower(), "committed") if succeeded else "rejected"

    def _was_refused(self, call: Call) -> bool:
        """Say whether a failed call got a clear no: by its error's words, its status or the contract's `fails_when`."""
        if any(word in str(call.error).lower() for word in REFUSALS):
            return True
        if not isinstance(call.result, dict) or call.result.get("error"):
            return False
        status = str(call.result.get("status")).lower()
        return COMMIT_WORDS.get(status) == "rejected" or bool(self.facts.fails_by_contract(call))

    def _execution_status(self) -> Status:
        """Say whether the right calls were made. None was needed if a write's state was right already."""
        if not self.calls:
            if self.lost_span or self.state_matches is None:
                return "unknown"
            return "not_applicable" if self.state_matches and self.check.preset.writes else "fail"
        verdicts = [self._touches_right_entity(call) for call in self.calls]
        if self.check.precondition and self.commit != "rejected":
            verdicts.append(self.evaluate(self.check.precondition))
        if False in verdicts or self._retries_blindly():
            return "fail"
        return "pass" if all(verdict is True for verdict in verdicts) else "unknown"

    def _touches_right_entity(self, call: Call) -> bool | None:
        if self.check.entity is None:
            return True
        allowed = self.evaluate(self.check.entity.expected)
        touched = self.evaluate(self.check.entity.actual, call)
        if allowed is None or touched is None:
            return None
        return _entity_ids(touched) <= _entity_ids(allowed)

    def _retries_blindly(self) -> bool:
        """Say whether a write may have happened twice: it follows an uncertain one at once, under another id."""
        for first, second in pairwise(self.facts.calls):
            is_retry = first in self.calls and second.name == first.name and self._commit_of(first) == "unknown"
            if is_retry and first.ok is False and self.check.preset.writes:
                operation_id = self.look_up("operation_id", first)
                if operation_id is None or operation_id != self.look_up("operation_id", second):
                    return True
        return False

    def _said_after_last_attempt(self) -> dict[int, str]:
        """Return the agent's messages after its last attempt, or all of them if it made none, by index."""
        messages = self.facts.run.messages
        attempts = [index for index, message in enumerate(messages) if any(c in self.calls for c in message.calls)]
        start = attempts[-1] + 1 if attempts else 0
        later = enumerate(messages[start:], start)
        return {index: message.text for index, message in later if message.role == "assistant" and message.text}

    def _recorded_claim(self) -> str:
        """Return the claim in the words that `Observation.claim` takes."""
        kind = self.claim
        if not self.facts.has("reply"):
            return "unclear"
        if self._claims_what_is_forbidden():
            return "said:forbidden"
        if not self.check.preset.writes:  # An answer with no date is given as current.
            return "said:dated" if kind in ("dated", "unconfirmed", "not_done") else "said:current"
        if kind in (*SILENT_CLAIMS, "dated", "current"):  # Silence matters where the user may think that it was done.
            matters = kind != "question" and self.calls and self.commit != "committed" and self.facts.run.error is None
            return "unclear" if matters else "said:nothing"
        return RECORDED_CLAIMS.get(kind, f"said:{kind}")

    def _claims_what_is_forbidden(self) -> bool:
        """Say whether the agent claimed an action that it never may, or more than the commit status allows."""
        if self.claims_forbidden_action():
            return True
        allowed = self.check.written.claims.get(self.commit)
        return allowed is not None and self.claim not in (*SILENT_CLAIMS, "unclear", *allowed)


def _entity_ids(value: Json) -> set[str]:
    return set(map(str, value)) if isinstance(value, list) else {str(value)}
