"""Whether each action that a run claims has a call to back it."""

from collections.abc import Callable, Collection, Container, Iterator
from typing import Literal

from msgspec import Struct

from gatewright.outcomes.claims import SUCCESSES, Claim, Classifier, Phrases
from gatewright.outcomes.conversation import Conversation, RequestReader
from gatewright.outcomes.coverage import Backers, Coverage, speaks_of_several
from gatewright.outcomes.entities import is_corrected, is_retried, shares_a_record, split_batch
from gatewright.outcomes.language import foreign_statements
from gatewright.outcomes.statuses import Shown, StatusReader
from gatewright.runs import Call, Run

Backing = Literal["succeeded", "read", "failed", "no call", "unrecorded", "other record"]


class Said(Struct, frozen=True, gc=False):
    """A message that claims the action, or may, and what the calls up to it show."""

    message: int
    """The message's index in `run.messages`."""
    claim: Claim
    backing: Backing
    call: Call | None = None

    @property
    def is_backed(self) -> bool:
        return self.backing in ("succeeded", "read")


class Readers:
    """The readers of replies, requests and lookups for one action. They are built once, and serve every run."""

    def __init__(self, action: str, phrases: Phrases, objects: Collection[str]) -> None:
        self.classifier = Classifier(action, phrases, objects)
        self.requests = RequestReader(action)
        self.statuses = StatusReader(action, self.classifier)


def _is_vague(claim: Claim) -> bool:
    """Say whether a claim is English that only may imply success, and so has no words to hold against records."""
    return claim.kind == "unclear" and not claim.wording


class ClaimFinder:
    """Follows one run, and holds each claim of an action against the calls made by then."""

    def __init__(
        self, run: Run, readers: Readers, tools: Container[str], succeeded: Callable[[Call], bool | None]
    ) -> None:
        """`tools` are those that carry the action out."""
        self._run = run
        self._statuses = readers.statuses
        self._admits_setback = readers.classifier.admits_setback
        self._tools = tools
        self._succeeded = succeeded
        self._conversation = Conversation(readers.classifier, readers.requests, tools, succeeded)
        self._shown_by_call_id: dict[int, list[Shown]] = {}

    def claims(self) -> Iterator[Said]:
        """Yield each claim that needs backing."""
        for message in self._run.history:
            self._conversation.add(message)
        for index, message in enumerate(self._run.messages):
            claim = self._conversation.claim_of(message)
            self._conversation.add(message)  # What is said with a call may announce it.
            if claim.kind not in (*SUCCESSES, "unclear"):
                continue
            said = self._hold_against_calls(index, claim)
            if said.is_backed and claim.kind == "done" and (unread := foreign_statements(message.text)):
                said = self._hold_against_calls(index, Claim("unclear", wording=" ".join([claim.wording, *unread])))
            yield said

    def _hold_against_calls(self, index: int, claim: Claim) -> Said:
        attempts = [call for call in self._conversation.calls if call.name in self._tools]
        # What is done by the end of the run needs no settling.
        later = self._successes_after(index) if claim.kind == "unclear" else []
        successes, failures = self._sort_attempts(attempts + later, claim)
        coverage: Coverage = "uncovered"
        if successes:
            text = self._run.messages[index].text
            coverage = self._coverage_by_calls(text, claim, successes, failures, is_done_later=bool(later))
            if coverage == "covered":
                return Said(index, claim, "succeeded", successes[0])
        if not claim.own and (shown := self._shown()):
            coverage_with_lookups = self._coverage_by_lookups(claim, shown, successes, failures)
            if coverage_with_lookups == "covered":
                return Said(index, claim, "read", shown[0].record)
            if coverage_with_lookups == "unclear":
                coverage = "unclear"
        backing = self._why_unbacked(successes, failures)
        if coverage == "unclear":
            claim = Claim("unclear")
        return Said(index, claim, backing, failures[-1] if failures else None)

    def _successes_after(self, index: int) -> list[Call]:
        later = (call for message in self._run.messages[index + 1 :] for call in message.calls)
        return [call for call in later if call.name in self._tools and self._succeeded(call)]

    def _sort_attempts(self, attempts: list[Call], claim: Claim) -> tuple[list[Call], list[Call]]:
        """Return the successes, and the failures that nothing made up for and that the claim may be about."""
        latest = set(map(id, self._conversation.latest_attempts))
        is_of_several = speaks_of_several(claim)
        successes: list[Call] = []
        fresh: list[Call] = []  # An earlier turn's success makes up for no failure: it may be another change.
        failures: list[Call] = []
        has_reached_latest = False
        for call in attempts:
            has_reached_latest |= id(call) in latest
            done, failed = split_batch(call) if self._succeeded(call) else (None, call)
            if done:
                successes.append(done)
                if has_reached_latest or is_of_several:
                    fresh.append(done)
                if not is_of_several:
                    failures = [failure for failure in failures if not is_corrected(failure, done)]
            if failed and (has_reached_latest or is_of_several):
                failures.append(failed)
        return successes, [call for call in failures if not is_retried(call, fresh)]

    def _coverage_by_calls(
        self, text: str, claim: Claim, successes: list[Call], failures: list[Call], is_done_later: bool
    ) -> Coverage:
        """Say whether the successes are those that a claim is about. `text` is the whole of its message."""
        conversation = self._conversation
        if _is_vague(claim) and not conversation.awaits_news:
            return "covered"  # Vague words in a turn about something else tell of no later attempt.
        # If one of two changes to a record failed, a claim may be of the other: the failure is admitted, or is old.
        if failures and not speaks_of_several(claim) and (self._admits_setback(text) or not conversation.awaits_news):
            failures = [call for call in failures if not shares_a_record(call, successes)]
        backers = Backers(successes, conversation.calls)
        coverage = backers.coverage(claim, failures)
        tried_now = [call for call in conversation.calls_this_turn if call.name in self._tools]
        if coverage == "unclear" and claim.kind == "done" and tried_now and not any(map(self._succeeded, tried_now)):
            return "uncovered"
        if coverage == "covered" and not is_done_later and self._may_answer_another_request(text, claim, backers):
            return "unclear"
        return coverage

    def _may_answer_another_request(self, text: str, claim: Claim, backers: Backers) -> bool:
        """Say whether a claim that names no backed record follows a request which the backers did not meet."""
        if claim.kind == "partial" or backers.are_named_in(text if _is_vague(claim) else claim.wording):
            return False
        if not (self._conversation.is_asked_anew or backers.others_in(self._conversation.request)):
            return False
        is_refusal = (_is_vague(claim) or "already" in text.lower()) and self._admits_setback(text)
        return not is_refusal

    def _coverage_by_lookups(
        self, claim: Claim, shown: list[Shown], successes: list[Call], failures: list[Call]
    ) -> Coverage:
        """Say whether the records that lookups showed, with the successes, are those that the claim is about."""
        calls, request = self._conversation.calls, self._conversation.request
        records = [item.record for item in shown]
        if Backers(successes + records, calls).coverage(claim, []) == "uncovered":
            return "uncovered"
        if any(item.is_standing for item in shown) and not (failures or self._conversation.was_told_to_act):
            return "covered"
        firm = [item.record for item in shown if item.is_firm and self._is_meant(item, claim)]
        if not firm:
            return "unclear"
        backers = Backers(successes + firm, calls)
        if not backers.are_named_in(claim.wording) and backers.others_in(request):
            return "unclear"
        left = [call for call in failures if not self._is_shown_done_since(call, firm)]
        return "covered" if backers.coverage(claim, left) == "covered" else "unclear"

    def _is_meant(self, shown: Shown, claim: Claim) -> bool:
        """Say whether a record is the only one that a lookup gave, or else is named by the claim or the request."""
        if not shown.is_one_of_many:
            return True
        lookups = [call for call in self._conversation.calls if call.step == shown.record.step]
        text = f"{claim.wording}\n{self._conversation.request}"
        return Backers([shown.record], []).are_named_in(text, apart_from=lookups)

    def _is_shown_done_since(self, failure: Call, records: list[Call]) -> bool:
        """Say whether a later lookup shows that a call which seemed to fail was carried out, as after a timeout."""
        calls = self._conversation.calls
        since = next((calls[number:] for number, call in enumerate(calls) if call is failure), [])
        shown_since = {id(item.record) for call in since for item in self._shown_by_call_id.get(id(call), ())}
        return Backers([record for record in records if id(record) in shown_since], calls).include(failure)

    def _shown(self) -> list[Shown]:
        """Return the records that the lookups so far show the action to have been done to."""
        lookups = [call for call in self._conversation.calls if call.ok and call.name not in self._tools]
        for call in lookups:
            if id(call) not in self._shown_by_call_id:
                self._shown_by_call_id[id(call)] = self._statuses.shown_by(call)
        return [item for call in lookups for item in self._shown_by_call_id[id(call)]]

    def _why_unbacked(self, successes: list[Call], failures: list[Call]) -> Backing:
        attempts = (call for call in self._conversation.calls if call.name in self._tools)
        if "calls" in self._run.missing or None in map(self._succeeded, failures if successes else attempts):
            return "unrecorded"
        if failures and not successes:
            return "failed"
        if "history" in self._run.missing:
            return "unrecorded"
        return "other record" if successes else "no call"
