"""The tasks of the gate flow. None changes the plan: each returns the step that it adds."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Literal

from gatewright.decisions.record import Decision
from gatewright.gating import rounds
from gatewright.gating.plan import GateOptions, GatePlan, Step, make_plan
from gatewright.gating.record import record_decision
from gatewright.gating.recorded import score_recorded_side
from gatewright.gating.retention import expire_trials
from gatewright.orchestration.reporting import log_problems, log_progress
from gatewright.orchestration.task import task
from gatewright.project import Project
from gatewright.reports.bundle import write_reports
from gatewright.reports.escaping import count
from gatewright.runs import Side

if TYPE_CHECKING:
    from gatewright.gating.runner import TrialRunner


@task("Plan the gate")
def plan_gate(project: Project, options: GateOptions, against: str | None) -> GatePlan:
    plan = make_plan(project, options, against)
    size = f"{count(len(plan.cases), 'case')} and {count(len(plan.contract.clauses), 'clause')}"
    log_progress(f"Gating {plan.title}, with {size}.")
    return plan


@task("Score the {side}'s recorded runs")
def score_recordings(plan: GatePlan, side: Side) -> Step:
    return _logged(plan, score_recorded_side(plan, side))


@task("Run the {which} sweep")
def run_sweep(runner: "TrialRunner", earlier: Sequence[Step], which: Literal["first", "second"]) -> Step:
    log_progress(f"Running {count(len(runner.plan.cases), 'case')}, {runner.plan.settings.concurrency} trials at once.")
    return _logged(runner.plan, rounds.run_sweep(runner, earlier))


@task("Rerun the disagreements")
def rerun_disagreements(runner: "TrialRunner", earlier: Sequence[Step]) -> Step:
    return _logged(runner.plan, rounds.rerun_disagreements(runner, earlier))


@task("Decide")
def decide(plan: GatePlan, steps: Sequence[Step]) -> Decision:
    decision = record_decision(plan, steps)
    expire_trials(plan)
    return decision


@task("Write the reports", idempotent=True)
def publish(plan: GatePlan, decision: Decision, out: str | None, html: str | None) -> None:
    write_reports(plan.project, plan.archive, decision, out, html)


def _logged(plan: GatePlan, step: Step) -> Step:
    trials = plan.trials_of([step])
    log_progress(f"Scored {count(len(trials), 'trial')}.")
    log_problems(step.notes)
    if errored := sum(trial.error is not None for trial in trials):
        log_problems([f"{errored:,} of them ended in an error. `gatewright report {plan.id}` shows each."])
    return step
