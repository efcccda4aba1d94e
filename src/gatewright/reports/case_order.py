"""A decision's cases, in the order in which a reviewer should read them."""

from collections.abc import Sequence

from gatewright.decisions.record import Decision
from gatewright.runs import Side, Trial
from gatewright.runs.status import CASE_STATUSES, CaseStatus

KINDS = ("regression", "failed", "errored", "unknown", "better", "passed")
"""How a case can end when both sides are considered, in reading order."""


def case_kinds(decision: Decision, trials: Sequence[Trial]) -> dict[str, str]:
    """Return each case's kind by its id: regressions first, and within a kind the cases behind the gravest reasons."""
    named_by_reasons = dict.fromkeys(reason.case_id for reason in decision.reasons)
    ranks = {case_id: rank for rank, case_id in enumerate(named_by_reasons)}
    kinds = {
        case_id: _kind(statuses, has_reason=case_id in ranks)
        for case_id, statuses in _worst_statuses(decision, trials).items()
    }
    order = sorted(kinds, key=lambda case_id: (KINDS.index(kinds[case_id]), ranks.get(case_id, len(ranks)), case_id))
    return {case_id: kinds[case_id] for case_id in order}


def _worst_statuses(decision: Decision, trials: Sequence[Trial]) -> dict[str, dict[Side, CaseStatus]]:
    """Return the status of each side's worst first-round or stray trial, by case id."""
    worst: dict[str, dict[Side, CaseStatus]] = {}
    for trial in trials:
        by_side = worst.setdefault(trial.case_id, {})
        if trial.first_round or trial.stray:
            status = trial.status(decision.clauses)
            by_side[trial.side] = min(status, by_side.get(trial.side, status), key=CASE_STATUSES.index)
    return worst


def _kind(statuses: dict[Side, CaseStatus], *, has_reason: bool) -> str:
    candidate, baseline = statuses.get("candidate", "passed"), statuses.get("baseline")
    if has_reason and candidate == "passed":
        candidate = "failed"  # It failed in a rerun.
    if candidate == "failed" and baseline == "passed":
        return "regression"
    if candidate == "passed" and baseline == "failed":
        return "better"
    return candidate
