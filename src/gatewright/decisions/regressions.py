"""Turns a decision's failures into regression cases."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from gatewright.decisions.reasons import NOT_PASSED
from gatewright.decisions.record import ClauseSummary, Decision
from gatewright.outcomes.actions import action_of_tool
from gatewright.runs import Case, Finding, Run, Trial
from gatewright.runs.case import TREATMENTS, EvidenceKind, as_action

EVIDENCE: dict[str, list[EvidenceKind]] = {"route": ["route"], "claim": ["calls", "results"], "outcome": ["calls"]}
ON_CALLS = ("each_call", "must_call", "forbidden_tools", "allowed_tools", "order", "max_calls", "trajectory")


def failures(decision: Decision, trials: Sequence[Trial]) -> Iterator[tuple[Trial, Finding]]:
    """For each case behind a reason, its gravest trial and finding. Behind a drop are the cases that got worse."""
    wanted: dict[str, tuple[int | None, str]] = {}
    for reason in decision.reasons:
        if reason.case_id and reason.clause:
            wanted.setdefault(reason.case_id, (reason.trial, reason.clause))
    if any(reason.kind in ("drop", "pass_rate") for reason in decision.reasons):
        compared = {clause.id for clause in decision.clauses if clause.treatment == "compare"}
        failed = [(t, f.clause) for t in trials if t.first_round for f in t.findings if f.status == "fail"]
        excused = {(trial.case_id, clause) for trial, clause in failed if trial.side == "baseline"}
        for trial, clause in failed:
            if trial.side == "candidate" and clause in compared and (trial.case_id, clause) not in excused:
                wanted.setdefault(trial.case_id, (trial.trial, clause))
    for trial in trials:
        for finding in trial.findings if trial.side == "candidate" and trial.case_id in wanted else ():
            if finding.status in NOT_PASSED and wanted.get(trial.case_id) == (trial.trial, finding.clause):
                del wanted[trial.case_id]
                yield trial, finding


def passing_baseline(decision: Decision, trials: Sequence[Trial]) -> dict[str, Trial]:
    """By case, a trial in which the baseline did everything right."""
    deciding = {clause.id for clause in decision.clauses if clause.treatment != "diagnostic"}

    def is_right(trial: Trial) -> bool:
        return not (trial.error or any(f.status in NOT_PASSED and f.clause in deciding for f in trial.findings))

    return {trial.case_id: trial for trial in trials if trial.side == "baseline" and is_right(trial)}


def regression_case(decision: Decision, case: Case, trial: Trial, finding: Finding, right: Trial | None) -> Case:
    """`right` is a trial of the baseline that passed the case. What the candidate did is never what is expected."""
    clause = next(clause for clause in decision.clauses if clause.id == finding.clause)
    treatment = max(finding.treatment or clause.treatment, clause.treatment, key=TREATMENTS.index)
    path = case.expected_actions if case.expected_actions is not None or right is None else list(right.tools)
    escalates = any(action_of_tool(name) == "handoff" for name in _names(path))
    return replace(
        case,
        origin="regression",
        reason=f"{decision.candidate.agent} broke {clause.id}. {finding.message or ''}".strip(),
        must_pass=case.must_pass or treatment == "block",
        contract_id=decision.contract.id,
        clause=clause.id,
        consequence_class=clause.consequence,
        release_treatment=treatment,
        evidence_required=case.evidence_required or _evidence(clause),
        expected_actions=path,
        expected_route=case.expected_route or _route(right.run if right else None),
        expected_escalation=case.expected_escalation if case.expected_escalation is not None else escalates or None,
        prohibited_tools=sorted({*(case.prohibited_tools or ()), *_prohibited(clause, finding, path)}) or None,
        source_decision_id=decision.id,
        source_trace_id=case.source_trace_id or (trial.run.trace_id if trial.run else None),
        dataset_version=None,
    )


def _prohibited(clause: ClauseSummary, finding: Finding, path: list[Any] | None) -> list[str]:
    """A tool is prohibited only if calling it was the fault: a wrong argument to the right tool is not."""
    is_forbidden = clause.check in ("forbidden_tools", "allowed_tools")
    is_off_path = clause.check == "each_call" and path is not None and finding.tool not in _names(path)
    return [finding.tool] if finding.tool and (is_forbidden or is_off_path) else []


def _names(path: list[Any] | None) -> list[str]:
    return [as_action(action).name for action in path or ()]


def _route(run: Run | None) -> str | None:
    return run.route if run else None


def _evidence(clause: ClauseSummary) -> list[EvidenceKind] | None:
    return ["calls"] if clause.check in ON_CALLS else EVIDENCE.get(clause.check)
