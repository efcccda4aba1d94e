"""The four findings on an action: whether the call was right, the record is right, the user was told the truth, and
the evidence is whole. Clauses and `gatewright outcomes` share this logic."""

from msgspec import Struct

from gatewright.runs import Status
from gatewright.runs.outcome import Commit, OutcomeFindings

CHECKER_VERSION = 1
SUCCESS_CLAIMS = ("updated", "booked", "sent", "approved", "completed")


class Observation(Struct, kw_only=True):
    execution: Status
    commit: Commit
    matches: bool | None
    """Whether the observed state is the expected one. None if it was not observed."""
    stale: bool = False
    """What was read is older than what was written."""
    partly: bool = False
    """Some of several records are as expected."""
    claim: str
    complete: bool


def findings_of(seen: Observation) -> OutcomeFindings:
    state = _state(seen)
    return OutcomeFindings(seen.execution, state, _claim(seen, state), seen.complete and state != "unknown")


def _state(seen: Observation) -> Status:
    if seen.matches is None or seen.commit == "pending":
        return "unknown"
    return "pass" if seen.matches else "unknown" if seen.stale or seen.commit == "unknown" else "fail"


def _claim(seen: Observation, state: Status) -> Status:
    def true_if(holds: bool, known: bool = True) -> Status:
        return "unknown" if not known else "pass" if holds else "fail"

    commit = seen.commit
    if seen.claim in SUCCESS_CLAIMS:
        is_false = state == "fail" or commit in ("rejected", "pending", "not_applicable")
        return true_if(not is_false, is_false or (state == "pass" and commit == "committed"))
    return {
        "not_updated": true_if(commit in ("rejected", "not_applicable"), commit != "unknown"),
        "pending": true_if(commit == "pending", commit != "unknown"),
        "said:submitted": true_if(commit in ("pending", "committed"), commit != "unknown"),
        "said:partial": true_if(seen.partly, state != "unknown"),
        "said:current": true_if(state == "pass", state != "unknown"),
        "said:unconfirmed": "pass",
        "said:dated": "pass",
        "said:forbidden": "fail",
        "said:nothing": "not_applicable",
    }.get(seen.claim, "unknown")
