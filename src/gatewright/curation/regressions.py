"""Turns a decision's failures into regression cases."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from gatewright.curation.redaction import redact_case
from gatewright.datasets import Dataset
from gatewright.decisions.archive import Archive
from gatewright.decisions.record import ClauseSummary, Decision
from gatewright.errors import InputError
from gatewright.outcomes.actions import action_of_tool
from gatewright.project import Project
from gatewright.project.inputs import load_dataset
from gatewright.runs import Case, Finding, Run, Trial, input_id
from gatewright.runs.case import TREATMENTS, EvidenceKind, as_action
from gatewright.runs.replay import runnable_case
from gatewright.runs.status import NOT_PASSED
from gatewright.scoring.recordings import with_runs

EVIDENCE: dict[str, list[EvidenceKind]] = {"route": ["route"], "claim": ["calls", "results"], "outcome": ["calls"]}
ON_CALLS = ("each_call", "must_call", "forbidden_tools", "allowed_tools", "order", "max_calls", "trajectory")


def regression_cases(
    project: Project, decision: Decision, archive: Archive, ids: Sequence[str], target: Dataset | None
) -> list[Case]:
    trials = archive.trials(decision.shards)
    found = [pair for pair in failures(decision, trials) if not ids or pair[0].case_id in ids]
    missing = set(ids) - {trial.case_id for trial, _ in found}
    if missing or not found:
        raise InputError(
            f"Decision {decision.id} has no failure of {', '.join(sorted(missing)) or 'a case'} to promote."
        )
    right = passing_baseline(decision, trials)
    curated = _curated(project, decision)
    taken = {case.id: case for case in target.cases} if target else {}
    cases = []
    for trial, (_, finding) in zip(with_runs((trial for trial, _ in found), project), found, strict=True):
        run = trial.run or Run()
        known = curated.get(trial.case_id)
        case = known if known and trial.source is None else runnable_case(run, known)
        case = regression_case(decision, replace(case, id=trial.case_id), trial, finding, right.get(trial.case_id))
        if not (case.query or case.messages or case.turns):
            raise InputError(f"The run of {trial.case_id} has no user turn, so no case can be made of it.")
        if known is None or input_id(known) != input_id(case):
            case = redact_case(project, case)
        if (same := taken.get(case.id)) and same.clause != case.clause:
            case.id = f"{case.id}-{case.clause}"
        cases.append(case)
    return cases


def _curated(project: Project, decision: Decision) -> dict[str, Case]:
    """The cases of the dataset version that the decision used. They are redacted already."""
    used = decision.dataset
    if used is None or used.version is None:
        return {}
    return {case.id: case for case in load_dataset(project, f"{used.name}@{used.version}").cases}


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
    treatment = max(finding.effective_treatment(clause), clause.treatment, key=TREATMENTS.index)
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
