"""The live steps of the gate: a sweep over all cases, and confirmation of the ones on which the sides disagree."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from gatewright.decisions.comparison import MAX_RERUNS, Pairing, in_doubt, needs_rerun
from gatewright.decisions.decide import split
from gatewright.orchestration import task
from gatewright.runs import Trial
from gatewright.tasks.planning import Plan
from gatewright.tasks.scoring import score

if TYPE_CHECKING:
    from gatewright.tasks.runner import Runner


@contextmanager
def connected(plan: Plan, fresh: bool) -> Iterator["Runner"]:
    from gatewright.tasks.runner import Runner

    runner = Runner(plan)
    try:
        runner.open(fresh)
        yield runner
    finally:
        runner.close()
    plan.when_decided += [journal.clear for journal in runner.journals.values()]


@task
def run_sweep(runner: "Runner", earlier: list[str]) -> str:
    """Every case on each live side. `earlier` holds the shards of the first sweep, if this is the second."""
    plan = runner.plan
    sweep, made = int(bool(earlier)), _made(plan.archive.trials(earlier))
    wanted = [(case, made[case] + repeat) for repeat in range(plan.settings.repeats) for case in plan.cases]
    return plan.archive.add_shard(plan.id, f"sweep-{sweep}", _run(runner, wanted, sweep, 0))


@task
def confirm(runner: "Runner", shards: list[str]) -> str:
    """Runs the last sweep's disagreements again on both sides, until they agree twice or the reruns are spent."""
    plan = runner.plan
    trials = plan.archive.trials(shards)
    sweep, made = max(trial.sweep for trial in trials), _made(trials)
    open_trials = [trial for trial in trials if trial.sweep == sweep]
    reruns: list[Trial] = []
    for rerun in range(1, MAX_RERUNS + 1):
        rounds = _pairing(plan, open_trials).rounds
        doubtful = {case for (case, _), pairs in rounds.items() if needs_rerun(pairs, plan.contract)}
        if not doubtful:
            break
        new = _run(runner, [(case, made[case] + rerun - 1) for case in sorted(doubtful)], sweep, rerun)
        open_trials = [trial for trial in open_trials if trial.case_id in doubtful] + new
        reruns += new
    return plan.archive.add_shard(plan.id, f"reruns-{sweep}", reruns)


def is_in_doubt(plan: Plan, shards: list[str]) -> bool:
    return in_doubt(_pairing(plan, plan.archive.trials(shards)).compare())


def _run(runner: "Runner", wanted: list[tuple[str, int]], sweep: int, rerun: int) -> list[Trial]:
    """The two sides of a case run close together, so that a passing outage meets both."""
    plan = runner.plan
    orders = [(side, plan.cases[case], number, sweep, rerun) for case, number in wanted for side in plan.live]
    trials = runner.run(orders, "Confirming" if rerun else "Running")
    score(plan, trials)
    return trials


def _pairing(plan: Plan, trials: list[Trial]) -> Pairing:
    sides = split(trials, plan.contract, plan.sides)
    return Pairing(sides["baseline"], sides["candidate"], rerun=True)


def _made(trials: list[Trial]) -> Counter[str]:
    return Counter(trial.case_id for trial in trials if trial.side == "candidate" and not trial.retried)
