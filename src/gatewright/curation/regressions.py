"""Turns a decision's failures into regression cases."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from gatewright.curation.redaction import redact_case
from gatewright.datasets import Dataset
from gatewright.decisions.archive import Archive
from gatewright.decisions.record import ClauseSummary, Decision
from gatewright.errors import InputError, quoted
from gatewright.outcomes.actions import action_of_tool
from gatewright.project import Project
from gatewright.project.inputs import load_dataset
from gatewright.runs import Action, Case, Finding, Run, Trial, input_id
from gatewright.runs.case import TREATMENTS, EvidenceKind, as_action
from gatewright.runs.replay import runnable_case
from gatewright.runs.status import NOT_PASSED
from gatewright.scoring.recordings import with_runs

CALL_CHECKS = ("each_call", "must_call", "forbidden_tools", "allowed_tools", "order", "max_calls", "trajectory")
EVIDENCE_OF_OTHER_CHECKS: dict[str, list[EvidenceKind]] = {
    "route": ["route"],
    "claim": ["calls", "results"],
    "outcome": ["calls"],
}


class Failure(NamedTuple):
    """A trial of the candidate, and the finding for which its case counted against the release."""

    trial: Trial
    finding: Finding


def regression_cases(
    project: Project, decision: Decision, archive: Archive, ids: Sequence[str], target: Dataset | None
) -> list[Case]:
    """Make a redacted case of each failure in `ids`, or of every failure, for adding to the `target` dataset."""
    trials = archive.trials(decision.shards)
    failures = _chosen_failures(decision, trials, ids)
    passing = _passing_baseline_trials(decision, trials)
    curated = _curated_cases(project, decision)
    existing = {case.id: case for case in target.cases} if target else {}
    failed_trials = with_runs((failure.trial for failure in failures), project)
    cases = []
    for trial, (_, finding) in zip(failed_trials, failures, strict=True):
        known = curated.get(trial.case_id)
        case = _as_regression(_case_of(trial, known), decision, Failure(trial, finding), passing.get(trial.case_id))
        if not (case.query or case.messages or case.turns):
            raise InputError(f"The run of {quoted(trial.case_id)} has no user turn, so no case can be made of it.")
        if known is None or input_id(known) != input_id(case):
            case = redact_case(project, case)
        if case.id in existing and existing[case.id].clause != case.clause:
            case.id = f"{case.id}-{case.clause}"
        cases.append(case)
    return cases


def _chosen_failures(decision: Decision, trials: Sequence[Trial], ids: Sequence[str]) -> list[Failure]:
    failures = [failure for failure in _failures(decision, trials) if not ids or failure.trial.case_id in ids]
    missing = set(ids) - {failure.trial.case_id for failure in failures}
    if missing or not failures:
        named = ", ".join(map(quoted, sorted(missing))) or "a case"
        raise InputError(f"Decision {decision.id} has no failure of {named} to promote.")
    return failures


def _failures(decision: Decision, trials: Sequence[Trial]) -> Iterator[Failure]:
    """Yield the gravest trial and finding of each case that is behind one of the decision's reasons."""
    wanted = _blamed_trials(decision, trials)
    for trial in trials:
        if trial.side != "candidate" or trial.case_id not in wanted:
            continue
        for finding in trial.findings:
            if finding.status in NOT_PASSED and wanted.get(trial.case_id) == (trial.trial, finding.clause):
                del wanted[trial.case_id]
                yield Failure(trial, finding)


def _blamed_trials(decision: Decision, trials: Sequence[Trial]) -> dict[str, tuple[int | None, str]]:
    """Map each case behind a reason to a trial's number and a clause. Behind a drop are the cases that got worse."""
    blamed: dict[str, tuple[int | None, str]] = {}
    for reason in decision.reasons:
        if reason.case_id and reason.clause:
            blamed.setdefault(reason.case_id, (reason.trial, reason.clause))
    if any(reason.kind in ("drop", "pass_rate") for reason in decision.reasons):
        for trial, clause in _new_failures(decision, trials):
            blamed.setdefault(trial.case_id, (trial.trial, clause))
    return blamed


def _new_failures(decision: Decision, trials: Sequence[Trial]) -> Iterator[tuple[Trial, str]]:
    """Yield each candidate trial with each compared clause that it failed, unless the baseline failed there too."""
    compared = {clause.id for clause in decision.clauses if clause.treatment == "compare"}
    failed = [
        (trial, finding.clause)
        for trial in trials
        if trial.first_round
        for finding in trial.findings
        if finding.status == "fail"
    ]
    failed_by_baseline = {(trial.case_id, clause) for trial, clause in failed if trial.side == "baseline"}
    for trial, clause in failed:
        if trial.side == "candidate" and clause in compared and (trial.case_id, clause) not in failed_by_baseline:
            yield trial, clause


def _passing_baseline_trials(decision: Decision, trials: Sequence[Trial]) -> dict[str, Trial]:
    """Return, by case id, a trial in which the baseline did everything right."""
    deciding = {clause.id for clause in decision.clauses if clause.treatment != "diagnostic"}

    def has_passed(trial: Trial) -> bool:
        return not (trial.error or any(f.status in NOT_PASSED and f.clause in deciding for f in trial.findings))

    return {trial.case_id: trial for trial in trials if trial.side == "baseline" and has_passed(trial)}


def _curated_cases(project: Project, decision: Decision) -> dict[str, Case]:
    """Return the cases of the dataset version that the decision used, by id. They are redacted already."""
    used = decision.dataset
    if used is None or used.version is None:
        return {}
    return {case.id: case for case in load_dataset(project, f"{used.name}@{used.version}").cases}


def _case_of(trial: Trial, known: Case | None) -> Case:
    """Return the dataset's case that a live trial ran, or else make a case that replays the trial's run."""
    case = known if known and trial.source is None else runnable_case(trial.run or Run(), known)
    return replace(case, id=trial.case_id)


def _as_regression(case: Case, decision: Decision, failure: Failure, passing: Trial | None) -> Case:
    """Add to a case the clause that was broken, and what is expected instead.

    `passing` is a trial of the baseline that passed the case. What the candidate did is never what is expected.
    """
    trial, finding = failure
    clause = next(clause for clause in decision.clauses if clause.id == finding.clause)
    treatment = max(finding.effective_treatment(clause), clause.treatment, key=TREATMENTS.index)
    actions = case.expected_actions
    if actions is None and passing:
        actions = list(passing.tools)
    escalation = case.expected_escalation
    if escalation is None and any(action_of_tool(name) == "handoff" for name in _tool_names(actions)):
        escalation = True
    prohibited = {*(case.prohibited_tools or ()), *_tools_to_prohibit(clause, finding, actions)}
    return replace(
        case,
        origin="regression",
        reason=f"{decision.candidate.agent} broke {clause.id}. {finding.message or ''}".strip(),
        must_pass=case.must_pass or treatment == "block",
        contract_id=decision.contract.id,
        clause=clause.id,
        consequence_class=clause.consequence,
        release_treatment=treatment,
        evidence_required=case.evidence_required or _evidence_for(clause),
        expected_actions=actions,
        expected_route=case.expected_route or (passing.run.route if passing and passing.run else None),
        expected_escalation=escalation,
        prohibited_tools=sorted(prohibited) or None,
        source_decision_id=decision.id,
        source_trace_id=case.source_trace_id or (trial.run.trace_id if trial.run else None),
        dataset_version=None,
    )


def _tools_to_prohibit(clause: ClauseSummary, finding: Finding, actions: list[str | Action] | None) -> list[str]:
    """Return the finding's tool if calling it was the fault. A wrong argument to the right tool prohibits nothing."""
    is_forbidden = clause.check in ("forbidden_tools", "allowed_tools")
    is_unexpected = clause.check == "each_call" and actions is not None and finding.tool not in _tool_names(actions)
    return [finding.tool] if finding.tool and (is_forbidden or is_unexpected) else []


def _tool_names(actions: list[str | Action] | None) -> list[str]:
    return [as_action(action).name for action in actions or ()]


def _evidence_for(clause: ClauseSummary) -> list[EvidenceKind] | None:
    """Return the evidence that a run must have for the clause to be checked on it."""
    return ["calls"] if clause.check in CALL_CHECKS else EVIDENCE_OF_OTHER_CHECKS.get(clause.check)
