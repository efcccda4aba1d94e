"""Runs live trials: concurrently, each with its time limit, and an errored one once more."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple, Self

from msgspec.structs import replace

from gatewright.agents.conversation import play
from gatewright.agents.factory import AgentFactory
from gatewright.agents.toolbox import RealTools, Toolbox
from gatewright.datasets import cases_digest
from gatewright.decisions.archive import Archive
from gatewright.endpoints.throttling import retry_once
from gatewright.errors import InputError, SetupError, UserCodeError, quoted_exception
from gatewright.gating.plan import GatePlan, load_baseline
from gatewright.gating.progress import progress
from gatewright.gating.resume import ResumeLog
from gatewright.project import Project
from gatewright.runs import Case, Side, Trial, Usage
from gatewright.runs.run import total_usage
from gatewright.scoring.probes import StateProbes
from gatewright.scoring.recordings import Recording
from gatewright.scoring.scorer import Scorer
from gatewright.store.parquet import arrow
from gatewright.user_code import event_loop
from gatewright.user_code.loader import UserFunction, source_digests


class TrialRequest(NamedTuple):
    side: Side
    case: Case
    number: int


class TrialRunner:
    """Holds the live agents open, as a context manager, and runs their trials."""

    def __init__(self, plan: GatePlan, *, fresh: bool) -> None:
        """Load the tools and hooks. If `fresh` is set, no trial of an interrupted gate is used again."""
        self.plan, self._fresh = plan, fresh
        settings, contract = plan.settings, plan.contract
        functions = {name: self._load(spec) for name, spec in settings.tools.items()}
        # Only a tool's exact name makes it read-only, while any name or glob that means it makes it write.
        read_only = frozenset(name for name in contract.tools or () if name not in contract.writing_tools)
        self._tools = RealTools(functions, read_only, contract.writing_tools, settings.shadow)
        self._setup = self._load(settings.hooks.setup) if settings.hooks.setup else None
        self._teardown = self._load(settings.hooks.teardown) if settings.hooks.teardown else None

        code = [source_digests(function) for function in (*functions.values(), self._setup) if function]
        self.files = {path: content for files in code for path, content in files.items()}
        """The files that the tools, the hooks and any resumed trials rest on."""
        self.notes: list[str] = []
        inputs = [contract.digest, cases_digest(list(plan.cases.values())), settings.shadow, code]
        self._logs = {side: ResumeLog(plan.project.work, agent, [side, inputs]) for side, agent in plan.live.items()}
        self._spent: Usage | None = None
        self._arrow_import = threading.Timer(0.3, arrow)  # pyarrow is imported while the agents are awaited.

    def __enter__(self) -> Self:
        try:
            self._open()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *error: object) -> None:
        self._arrow_import.cancel()
        event_loop.run(self._close())

    def run(self, wanted: Sequence[tuple[str, int]], *, sweep: int = 0, rerun: int = 0) -> list[Trial]:
        """Run each wanted case id and trial number on every live side, and return all the attempts, scored.

        The two sides of a case run close together, so that a passing outage meets both.
        """
        plan = self.plan
        requests = [TrialRequest(side, plan.cases[case_id], number) for case_id, number in wanted for side in plan.live]
        with progress("Confirming" if rerun else "Running", len(requests)) as advance:
            workers = min(len(requests), plan.settings.concurrency)
            attempts = event_loop.run(self._run_all(iter(requests), workers, advance))
        return plan.scorer.score_trials([replace(trial, sweep=sweep, rerun=rerun) for trial in attempts], plan.cases)

    def clear_resume_logs(self) -> None:
        """Call this once the trials are safe in a decision, or are no longer wanted."""
        for log in self._logs.values():
            log.clear()

    def _load(self, spec: str) -> UserFunction:
        return self.plan.project.code.load_function(spec, self.plan.project.root)

    def _open(self) -> None:
        for side, agent in self.plan.live.items():
            event_loop.run(agent.open())
            if self._tools.shadow and agent.writes_unseen:
                raise InputError(f"{agent.name} runs its own tools, so shadow mode cannot hold back its writes.")
            log = self._logs[side]
            if self._fresh:
                log.clear()
            else:
                log.resume()
            self.files |= log.files
        if resumed := sum(len(log.done) for log in self._logs.values()):
            self.notes.append(f"{resumed} trials come from an interrupted gate. `--fresh` runs them again.")
        self._arrow_import.start()

    async def _close(self) -> None:
        for log in self._logs.values():
            log.flush()
        for agent in self.plan.live.values():
            await agent.close()

    async def _run_all(
        self, requests: Iterator[TrialRequest], workers: int, advance: Callable[[], object]
    ) -> list[Trial]:
        trials: list[Trial] = []

        async def work() -> None:
            for request in requests:
                resumed = self._logs[request.side].done.get((request.case.id, request.number))
                trials.extend(resumed or await self._run_one(request))
                advance()

        tasks = [asyncio.create_task(work()) for _ in range(workers)]
        try:
            await asyncio.gather(*tasks)
        finally:
            for running in tasks:
                running.cancel()
        return trials

    async def _run_one(self, request: TrialRequest) -> list[Trial]:
        attempts: list[Trial] = []
        self._check_budget()
        await retry_once(lambda: self._attempt(request, attempts), bool)
        runs = [trial.run for trial in attempts if trial.run]
        self._spent = total_usage([self._spent, *(run.usage for run in runs)])
        if runs[-1].error is None or any(run.calls for run in runs):  # A bare outage may be over by next time.
            self._logs[request.side].add(attempts)
        return attempts

    async def _attempt(self, request: TrialRequest, attempts: list[Trial]) -> bool:
        """Add an attempt, and say whether it errored and may be made again: a retry must not wash out what it hides."""
        side, case, number = request
        for earlier in attempts:
            earlier.retried = True
        async with self._environment(case) as environment:
            toolbox = Toolbox(self._tools, case.fixtures, environment)
            probes = StateProbes(self.plan.scorer.checker, case, environment)
            await probes.read_before()
            run = await play(self.plan.live[side], case, number, len(attempts) + 1, toolbox, self.plan.settings.timeout)
            evidence = await probes.read_after(run)
        attempts.append(Trial(side=side, case_id=case.id, trial=number, run=run, evidence=evidence))
        may_have_written = toolbox.wrote or probes.saw_change
        if run.error is not None and may_have_written:
            run.error += " It may have written to a real system, so it was not run again."
        return run.error is not None and not (may_have_written or toolbox.unanswered or run.unread)

    @asynccontextmanager
    async def _environment(self, case: Case) -> AsyncIterator[object]:
        """Yield what the set-up hook returns for one attempt, and then tear it down."""
        environment = await _call_hook("setup", self._setup, case)
        try:
            yield environment
        finally:
            await _call_hook("teardown", self._teardown, environment)

    def _check_budget(self) -> None:
        budget, spent = self.plan.settings.budget, self._spent
        if spent is None:
            return
        tokens = (spent.input_tokens or 0) + (spent.output_tokens or 0)
        if (budget.cost and (spent.cost or 0) >= budget.cost) or (budget.tokens and tokens >= budget.tokens):
            amount = f"{tokens:,} tokens, cost {spent.cost or 0:.4g}"
            raise SetupError(
                f"The budget is spent ({amount}), so there is no decision. Raise it, and the gate resumes."
            )
        if budget.cost and spent.cost is None and tokens:
            raise InputError("A budget for cost needs the agent's `price`. Set it in gatewright.yaml.")


def try_case(project: Project, scorer: Scorer, case: Case) -> Trial:
    """Run one case on the baseline, with writes held back. No decision is stored."""
    settings = replace(project.settings, shadow=True)
    baseline = load_baseline(project, AgentFactory(project.root, project.code, settings.foundry), settings)
    if baseline is None or isinstance(baseline, Recording):
        raise InputError("There is no live baseline to try it on. Set `baseline` in gatewright.yaml.")
    plan = GatePlan(
        project=project,
        settings=settings,
        scorer=scorer,
        archive=Archive(project.work),
        dataset=None,
        cases={case.id: case},
        live={"baseline": baseline},
    )
    with TrialRunner(plan, fresh=True) as runner:
        trial = runner.run([(case.id, 0)])[-1]
    runner.clear_resume_logs()
    return trial


async def _call_hook(name: str, function: UserFunction | None, argument: object) -> object:
    try:
        return function and await event_loop.call_user(function, argument)
    except Exception as error:
        raise UserCodeError(f"The {name} hook raised {quoted_exception(error)}") from None
