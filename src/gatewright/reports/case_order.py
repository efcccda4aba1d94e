"""A decision's cases, in the order in which a reviewer should read them."""

from collections.abc import Sequence

from gatewright.decisions.record import Decision
from gatewright.runs import Trial
from gatewright.runs.status import CASE_STATUSES, CaseStatus

KINDS = ("regression", "failed", "errored", "unknown", "better", "passed")


def case_kinds(decision: Decision, trials: Sequence[Trial]) -> dict[str, str]:
    """Regressions come first, and within a kind those behind the gravest reasons."""
    worst: dict[str, dict[str, CaseStatus]] = {}
    for trial in trials:
        sides = worst.setdefault(trial.case_id, {})
        if trial.first_round or trial.stray:
            found = trial.status(decision.clauses)
            sides[trial.side] = min(found, sides.get(trial.side, found), key=CASE_STATUSES.index)
    gravity = {case: place for place, case in enumerate(dict.fromkeys(r.case_id for r in decision.reasons))}
    kinds = {case: _kind(sides, case in gravity) for case, sides in worst.items()}
    order = sorted(kinds, key=lambda case: (KINDS.index(kinds[case]), gravity.get(case, len(gravity)), case))
    return {case: kinds[case] for case in order}


def _kind(sides: dict[str, CaseStatus], is_reason: bool) -> str:
    candidate, baseline = sides.get("candidate", "passed"), sides.get("baseline")
    candidate = "failed" if is_reason and candidate == "passed" else candidate  # It failed in a rerun.
    if candidate == "failed" and baseline == "passed":
        return "regression"
    return "better" if candidate == "passed" and baseline == "failed" else candidate
