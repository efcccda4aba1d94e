"""Chooses which live trials to run: a sweep over all cases, and reruns of those on which the sides disagree."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from gatewright.decisions.comparison import MAX_RERUNS, Pairing, in_doubt, needs_rerun
from gatewright.decisions.decide import group_by_side
from gatewright.gating.plan import GatePlan, Step
from gatewright.runs import Trial

if TYPE_CHECKING:
    from gatewright.gating.runner import TrialRunner


def run_sweep(runner: "TrialRunner", earlier: Sequence[Step]) -> Step:
    """Run every case on each live side. For the second sweep, `earlier` holds the steps of the first."""
    plan = runner.plan
    sweep, done = 1 if earlier else 0, _trials_per_case(plan.trials_of(earlier))
    wanted = [(case_id, done[case_id] + repeat) for repeat in range(plan.settings.repeats) for case_id in plan.cases]
    shard = plan.archive.add_shard(plan.id, f"sweep-{sweep}", runner.run(wanted, sweep=sweep))
    return Step(shard) if earlier else Step(shard, runner.notes, runner.files)


def rerun_disagreements(runner: "TrialRunner", earlier: Sequence[Step]) -> Step:
    """Run the last sweep's disagreements again on both sides, until they agree twice or the reruns are spent."""
    plan = runner.plan
    trials = plan.trials_of(earlier)
    sweep, done = max(trial.sweep for trial in trials), _trials_per_case(trials)
    unsettled = [trial for trial in trials if trial.sweep == sweep]
    reruns: list[Trial] = []
    for rerun in range(1, MAX_RERUNS + 1):
        rounds = _pairing(plan, unsettled).rounds
        doubtful = {case_id for (case_id, _), pairs in rounds.items() if needs_rerun(pairs, plan.contract)}
        if not doubtful:
            break
        new = runner.run(
            [(case_id, done[case_id] + rerun - 1) for case_id in sorted(doubtful)], sweep=sweep, rerun=rerun
        )
        unsettled = [trial for trial in unsettled if trial.case_id in doubtful] + new
        reruns += new
    return Step(plan.archive.add_shard(plan.id, f"reruns-{sweep}", reruns))


def is_in_doubt(plan: GatePlan, steps: Sequence[Step]) -> bool:
    """Say whether a second sweep could settle what the steps so far have not."""
    return in_doubt(_pairing(plan, plan.trials_of(steps)).compare())


def _pairing(plan: GatePlan, trials: Sequence[Trial]) -> Pairing:
    sides = group_by_side(trials, plan.contract, plan.sides)
    return Pairing(sides["baseline"], sides["candidate"], rerun=True)


def _trials_per_case(trials: Sequence[Trial]) -> Mapping[str, int]:
    return Counter(trial.case_id for trial in trials if trial.side == "candidate" and not trial.retried)
