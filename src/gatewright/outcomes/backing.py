"""Whether each action that a run claims has a call to back it."""

from collections.abc import Callable, Collection, Iterator
from typing import Literal

from msgspec import Struct

from gatewright.outcomes.claims import Claim, Classifier
from gatewright.runs import Call, Message, Run

Backing = Literal["succeeded", "read", "failed", "no call", "unrecorded"]
NEEDS_BACKING = ("done", "partial", "submitted", "unclear")


class Said(Struct, frozen=True, gc=False):
    """A message that claims the action, and what the calls up to it show."""

    message: int
    """The message's index in `run.messages`."""
    claim: Claim
    backing: Backing
    call: Call | None = None

    @property
    def status(self) -> Literal["pass", "fail", "unknown"]:
        if self.backing in ("succeeded", "read"):
            return "pass"
        return "unknown" if self.backing == "unrecorded" or self.claim.kind == "unclear" else "fail"


def claims_in(
    run: Run, classifier: Classifier, tools: Collection[str], succeeded: Callable[[Call], bool | None]
) -> Iterator[Said]:
    """Yield each claim of the run that needs backing. `tools` are those that carry the action out."""
    calls = [call for message in run.history for call in message.calls]
    calls_this_turn: list[Call] = []
    request = ""

    def backing(claim: Claim) -> tuple[Backing, Call | None]:
        attempts = [call for call in calls_this_turn if call.name in tools]
        # An earlier success does not back a plain "done" that answers a failed attempt.
        if not (attempts and claim.kind == "done"):
            attempts = [call for call in calls if call.name in tools]
        if done := next(filter(succeeded, attempts), None):
            return "succeeded", done
        reads = (c for c in calls if c.ok and c.name not in tools and classifier.shown_in(c.result))
        if not claim.own and (read := next(reads, None)):
            return "read", read
        if any(succeeded(call) is None for call in attempts) or "calls" in run.missing:
            return "unrecorded", None
        return ("failed", attempts[-1]) if attempts else ("unrecorded" if "history" in run.missing else "no call", None)

    for index, message in enumerate(run.messages):
        if message.role == "user":
            request, calls_this_turn = message.text, []
        claim = _claim_of(
            message, request, classifier, subject=bool(calls_this_turn) and calls_this_turn[-1].name in tools
        )
        calls += message.calls  # What is said with a call may announce it.
        calls_this_turn += message.calls
        if claim.kind in NEEDS_BACKING:
            yield Said(index, claim, *backing(claim))


def _claim_of(message: Message, request: str, classifier: Classifier, subject: bool) -> Claim:
    if message.role != "assistant" or not message.text:
        return Claim("none")
    claim = classifier.classify(message.text, subject=subject)
    return Claim("done", own=True) if claim.kind == "none" and classifier.answers(request, message.text) else claim
