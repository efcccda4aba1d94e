from gatewright.decisions.record import Decision
from gatewright.orchestration import flow
from gatewright.tasks.deciding import decide
from gatewright.tasks.planning import prepare
from gatewright.tasks.reporting import publish
from gatewright.tasks.scoring import score_recorded
from gatewright.tasks.trials import confirm, connected, is_in_doubt, run_sweep


@flow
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
    inputs = {"candidate": candidate, "baseline": baseline, "contract": contract, "dataset": dataset}
    limits = {"concurrency": concurrency, "timeout": timeout, "repeats": repeats, "shadow": shadow}
    plan = prepare(project, inputs | limits, against)
    shards = [score_recorded(plan, side) for side in plan.recorded]
    if plan.live:
        with connected(plan, fresh) as runner:
            shards.append(run_sweep(runner, []))
            if plan.in_rounds:
                shards.append(confirm(runner, shards))
                if is_in_doubt(plan, shards):
                    shards.append(run_sweep(runner, shards))
                    shards.append(confirm(runner, shards))
    decision = decide(plan, shards)
    publish(plan, decision, out, html)
    return decision
