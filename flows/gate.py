"""Gate: from a candidate and a baseline to a decision."""

from gatewright.decisions.record import Decision
from gatewright.gating.plan import GateOptions, GatePlan, Step
from gatewright.gating.rounds import is_in_doubt
from gatewright.orchestration.flow import flow
from gatewright.orchestration.reporting import label_run
from gatewright.project import Project
from gatewright.reports.summaries import summarize_decision
from gatewright.tasks.gate import decide, plan_gate, publish, rerun_disagreements, run_sweep, score_recordings


@flow(summarize=summarize_decision, artifact_key="gatewright-decision")
def gate(
    candidate: str | None = None,
    baseline: str | None = None,
    contract: str | None = None,
    dataset: str | None = None,
    project: str = ".",
    against: str | None = None,
    out: str | None = None,
    html: str | None = None,
    concurrency: int | None = None,
    timeout: float | None = None,
    repeats: int | None = None,
    shadow: bool | None = None,
    fresh: bool = False,
) -> Decision:
    """Decide whether the candidate may ship. What is not given comes from gatewright.yaml."""
    this_project = Project(project)
    label_run("gate", this_project.name)
    options = GateOptions(candidate, baseline, contract, dataset, concurrency, timeout, repeats, shadow)
    plan = plan_gate(this_project, options, against)
    label_run("gate", this_project.name, plan.title, [f"contract:{plan.contract.id}"])

    steps = [score_recordings(plan, side) for side in plan.recorded]
    decision = _run_agents_and_decide(plan, steps, fresh) if plan.live else decide(plan, steps)
    if out or html:
        publish(plan, decision, out, html)
    return decision


def _run_agents_and_decide(plan: GatePlan, recorded: list[Step], fresh: bool) -> Decision:
    from gatewright.gating.runner import TrialRunner

    with TrialRunner(plan, fresh=fresh) as runner:
        steps = [run_sweep(runner, [], "first")]
        if plan.in_rounds:
            steps.append(rerun_disagreements(runner, steps))
            if is_in_doubt(plan, steps):
                steps.append(run_sweep(runner, steps, "second"))
                steps.append(rerun_disagreements(runner, steps))
    decision = decide(plan, [*recorded, *steps])
    runner.clear_resume_logs()
    return decision
