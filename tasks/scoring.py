"""Turns runs into findings: first the evidence that needs a judge, and then the checks, which are pure."""

from collections.abc import Sequence

from gatewright.contracts.tool_use import tool_use
from gatewright.orchestration import task
from gatewright.runs import Case, Finding, Run, Side, Trial
from gatewright.tasks.planning import Plan

ABSENT = "The case is absent from the recorded runs."


def score(plan: Plan, trials: Sequence[Trial]) -> None:
    """Give each trial its findings, and what a decision needs to know of its case and run."""
    checker = plan.checker
    if plan.judges:
        plan.judges.gather([(trial, case_of(plan, trial)) for trial in trials])
    claims = [index for index, clause in enumerate(plan.contract.clauses) if clause.kind in ("claim", "outcome")]
    for trial in trials:
        run = trial.run or Run()
        case = case_of(plan, trial)
        trial.findings = checker.check(run, case, trial.evidence)
        trial.intent, trial.must_pass = case.intent, case.must_pass
        trial.error, trial.usage = checker.quoter.error(run), run.usage
        calls = run.calls
        trial.tools = [call.name for call in calls or ()]
        trial.tool_use = tool_use(calls, case, [trial.findings[index] for index in claims])


def case_of(plan: Plan, trial: Trial) -> Case:
    return plan.cases.get(trial.case_id) or (trial.run and trial.run.case) or Case(id=trial.case_id)


@task
def score_recorded(plan: Plan, side: Side) -> str:
    """The shard of a recorded side. A run from a file is stored as a reference, never as text."""
    trials = plan.recorded[side].trials
    if side == "baseline" and not plan.in_rounds:
        trials = [trial for trial in trials if trial.first_round]
    score(plan, trials)
    for trial in trials:
        trial.run = None if trial.source or trial.stray else trial.run
    present = {trial.case_id for trial in trials if trial.first_round}
    absent = [_absent(plan, side, case) for case in plan.cases.values() if case.id not in present]
    if strays := {trial.case_id for trial in trials if trial.stray and trial.source}:
        plan.notes.append(
            f"The {side} has runs of {len(strays)} cases that are not in the dataset. They count in no rate."
        )
    return plan.archive.add_shard(plan.id, side, trials + absent)


def _absent(plan: Plan, side: Side, case: Case) -> Trial:
    findings = [Finding(clause.id, "error") for clause in plan.contract.clauses]
    trial = Trial(side=side, case_id=case.id, absent=True, error=ABSENT, findings=findings)
    trial.intent, trial.must_pass = case.intent, case.must_pass
    return trial
