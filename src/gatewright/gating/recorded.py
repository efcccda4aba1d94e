"""Scores a side whose runs were recorded earlier."""

from msgspec.structs import replace

from gatewright.gating.plan import GatePlan, Step
from gatewright.runs import Case, Finding, Side, Trial

ABSENT = "The case is absent from the recorded runs."


def score_recorded_side(plan: GatePlan, side: Side) -> Step:
    """Score the side's runs and store them. A run from a file is stored as a reference, never as text."""
    recording = plan.recorded[side]
    trials = recording.trials
    if side == "baseline" and not plan.in_rounds:
        trials = [trial for trial in trials if trial.first_round]
    trials = [
        replace(trial, run=None) if trial.source or trial.stray else trial
        for trial in plan.scorer.score_trials(trials, plan.cases)
    ]
    present = {trial.case_id for trial in trials if trial.first_round}
    absent = [_absent_trial(plan, side, case) for case in plan.cases.values() if case.id not in present]
    notes = list(recording.problems)
    if strays := {trial.case_id for trial in trials if trial.stray and trial.source}:
        notes.append(f"The {side} has runs of {len(strays)} cases that are not in the dataset. They count in no rate.")
    return Step(plan.archive.add_shard(plan.id, side, trials + absent), notes)


def _absent_trial(plan: GatePlan, side: Side, case: Case) -> Trial:
    findings = [Finding(clause.id, "error") for clause in plan.contract.clauses]
    return Trial(
        side=side,
        case_id=case.id,
        absent=True,
        error=ABSENT,
        findings=findings,
        intent=case.intent,
        must_pass=case.must_pass,
    )
