"""Whether each action that a run claims has a call to back it."""

from collections.abc import Callable, Container, Iterator
from typing import Literal

from msgspec import Struct

from gatewright.outcomes import entities
from gatewright.outcomes.actions import only_reads
from gatewright.outcomes.claims import SUCCESSES, Claim, Classifier
from gatewright.runs import Call, Message, Run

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


class ClaimFinder:
    """Follows one run, and holds each claim of an action against the calls made by then."""

    def __init__(
        self, run: Run, classifier: Classifier, tools: Container[str], succeeded: Callable[[Call], bool | None]
    ) -> None:
        """`tools` are those that carry the action out."""
        self._run = run
        self._classifier = classifier
        self._tools = tools
        self._succeeded = succeeded
        self._calls = [call for message in run.history for call in message.calls]
        self._calls_this_turn: list[Call] = []

    def claims(self) -> Iterator[Said]:
        """Yield each claim that needs backing."""
        offer = self._run.history[-1].text if self._run.history else ""
        is_asked = False
        for index, message in enumerate(self._run.messages):
            if message.role == "user":
                self._calls_this_turn = []
                is_asked = self._classifier.is_asked_for(message.text, offer)
            claim = self._claim_of(message, is_asked)
            self._calls += message.calls  # What is said with a call may announce it.
            self._calls_this_turn += message.calls
            offer = message.text
            if claim.kind in (*SUCCESSES, "unclear"):
                yield self._hold_against_calls(index, claim)

    def _claim_of(self, message: Message, is_asked: bool) -> Claim:
        if message.role != "assistant" or not message.text:
            return Claim("none")
        others = [call for call in self._calls_this_turn if call.name not in self._tools and call.ok]
        # Words such as "all done" may be about another tool's write, or about the calls that come with them.
        is_explained = bool(message.calls) or not all(only_reads(call.name) for call in others)
        was_tried = any(call.name in self._tools for call in self._calls_this_turn)
        is_last_call = was_tried and self._calls_this_turn[-1].name in self._tools
        subject = is_last_call or (was_tried and not is_explained)
        may_imply = not message.calls and (subject or (is_asked and not is_explained))
        looked_up = any(call.ok and call.name not in self._tools for call in self._calls)
        claim = self._classifier.classify(message.text, subject=subject, may_imply=may_imply, looked_up=looked_up)
        return Claim("unclear") if claim.is_underway and not message.calls else claim

    def _hold_against_calls(self, index: int, claim: Claim) -> Said:
        attempts = [call for call in self._calls if call.name in self._tools]
        recent = [call for call in self._calls_this_turn if call.name in self._tools]
        successes = [call for call in attempts if self._succeeded(call)]
        if claim.kind == "unclear":  # What is done by the end of the run needs no settling.
            later = (call for message in self._run.messages[index + 1 :] for call in message.calls)
            recent += [call for call in later if call.name in self._tools and self._succeeded(call)]
            successes += filter(self._succeeded, recent)
        # An earlier success does not back a claim that answers a failed attempt, unless the claim admits a failure.
        if recent and claim.kind in ("done", "unclear") and not any(map(self._succeeded, recent)):
            attempts, successes = recent, []
        reads = [] if claim.own else self._reads()
        if successes or reads:
            return self._hold_against_records(index, claim, successes, reads, recent)
        if any(self._succeeded(call) is None for call in attempts) or "calls" in self._run.missing:
            return Said(index, claim, "unrecorded")
        if attempts:
            return Said(index, claim, "failed", attempts[-1])
        return Said(index, claim, "unrecorded" if "history" in self._run.missing else "no call")

    def _hold_against_records(
        self, index: int, claim: Claim, successes: list[Call], reads: list[Call], recent: list[Call]
    ) -> Said:
        """Check that the calls which back a claim touched each record that it is about."""
        failures = [call for call in recent if not (self._succeeded(call) or entities.is_retried(call, successes))]
        coverage = entities.coverage(claim, successes + reads, failures, self._calls)
        if coverage == "covered":
            return Said(index, claim, "succeeded" if successes else "read", (successes or reads)[0])
        if {"calls", "history"} & set(self._run.missing) or any(self._succeeded(call) is None for call in failures):
            return Said(index, claim, "unrecorded")
        claim = Claim("unclear") if coverage == "unclear" else claim
        return Said(index, claim, "other record", failures[-1] if failures else None)

    def _reads(self) -> list[Call]:
        """Return the lookups whose results show the action as a status."""
        lookups = (call for call in self._calls if call.ok and call.name not in self._tools)
        return [call for call in lookups if self._classifier.shown_in(call.result)]
