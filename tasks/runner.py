"""Runs live trials: concurrently, each with its time limit, and an errored one once more."""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager
from typing import Any, NamedTuple

from gatewright.agents.conversation import play
from gatewright.agents.journal import Journal
from gatewright.agents.toolbox import RealTools, Toolbox, describe
from gatewright.datasets import cases_digest
from gatewright.endpoints.throttling import retry_once
from gatewright.errors import InputError, SetupError
from gatewright.reports.progress import progress
from gatewright.runs import Case, Side, Trial
from gatewright.runs.run import total_usage
from gatewright.store.parquet import arrow
from gatewright.tasks.planning import Plan
from gatewright.tasks.probing import Probing
from gatewright.user_code import event_loop
from gatewright.user_code.loader import load_function, source_digests


class Order(NamedTuple):
    """A trial to run."""

    side: Side
    case: Case
    trial: int
    sweep: int = 0
    rerun: int = 0


class Runner:
    def __init__(self, plan: Plan) -> None:
        self.plan, settings, contract = plan, plan.settings, plan.contract
        functions = {name: load_function(spec, plan.project.root) for name, spec in settings.tools.items()}
        read_only = frozenset(contract.tools or ()) - contract.writing_tools
        self._tools = RealTools(functions, read_only, contract.writing_tools, settings.shadow)
        self._setup, self._teardown = (
            load_function(spec, plan.project.root) if spec else None
            for spec in (settings.hooks.setup, settings.hooks.teardown)
        )
        code = [source_digests(function) for function in (*functions.values(), self._setup) if function]
        plan.files |= {path: content for files in code for path, content in files.items()}
        same = [contract.digest, cases_digest(list(plan.cases.values())), settings.shadow, code]
        self.journals = {side: Journal(plan.project.work, agent, [side, same]) for side, agent in plan.live.items()}
        self._used = total_usage(())
        self._warming = threading.Timer(0.3, arrow)  # It is imported while the agents are awaited.

    def open(self, fresh: bool) -> None:
        for side, agent in self.plan.live.items():
            event_loop.run(agent.open())
            if self._tools.shadow and agent.writes_unseen:
                raise InputError(f"{agent.name} runs its own tools, so shadow mode cannot hold back its writes.")
            journal = self.journals[side]
            journal.clear() if fresh else journal.resume()
            self.plan.files |= journal.files
        if resumed := sum(len(journal.done) for journal in self.journals.values()):
            self.plan.notes.append(f"{resumed} trials come from an interrupted gate. `--fresh` runs them again.")

        self._warming.start()

    def close(self) -> None:
        self._warming.cancel()
        for agent in self.plan.live.values():
            event_loop.run(agent.close())
        event_loop.run(self._flush())

    def run(self, orders: Sequence[tuple[Side, Case, int, int, int]], label: str) -> list[Trial]:
        """Every attempt at the trials, unchecked."""
        with progress(label, len(orders)) as advance:
            return event_loop.run(
                self._run_all(map(Order._make, orders), min(len(orders), self.plan.settings.concurrency), advance)
            )

    async def _flush(self) -> None:
        for journal in self.journals.values():
            journal.flush()

    async def _run_all(self, orders: Iterator[Order], workers: int, advance: Callable[[], Any]) -> list[Trial]:
        trials: list[Trial] = []

        async def work() -> None:
            for order in orders:
                done = self.journals[order.side].done.get((order.case.id, order.trial)) or await self._run_one(order)
                for trial in done:
                    trial.sweep, trial.rerun = order.sweep, order.rerun
                trials.extend(done)
                advance()

        tasks = [asyncio.create_task(work()) for _ in range(workers)]
        try:
            await asyncio.gather(*tasks)
        finally:
            for running in tasks:
                running.cancel()
        return trials

    async def _run_one(self, order: Order) -> list[Trial]:
        attempts: list[Trial] = []
        self._check_budget()
        await retry_once(lambda: self._attempt(order, attempts), bool)
        runs = [trial.run for trial in attempts if trial.run]
        self._used = total_usage([self._used, *(run.usage for run in runs)])
        if runs[-1].error is None or any(run.calls for run in runs):  # A bare outage may be over by next time.
            self.journals[order.side].add(attempts)
        return attempts

    async def _attempt(self, order: Order, attempts: list[Trial]) -> bool:
        """Adds an attempt, and says whether it errored and may safely be made again."""
        side, case, number = order[:3]
        for earlier in attempts:
            earlier.retried = True
        async with self._state(case) as environment:
            toolbox = Toolbox(self._tools, case.fixtures, environment)
            probing = Probing(self.plan.checker, case, environment)
            await probing.before()
            run = await play(self.plan.live[side], case, number, len(attempts) + 1, toolbox, self.plan.settings.timeout)
            evidence = await probing.after(run)
        attempts.append(Trial(side=side, case_id=case.id, trial=number, run=run, evidence=evidence))
        toolbox.wrote |= probing.saw_change
        if run.error is not None and toolbox.wrote:
            run.error += " It may have written to a real system, so it was not run again."
        return run.error is not None and not (toolbox.wrote or toolbox.unanswered)

    @asynccontextmanager
    async def _state(self, case: Case) -> AsyncIterator[Any]:
        """What the set-up hook returns for this attempt."""
        environment = await _hook("setup", self._setup, case)
        try:
            yield environment
        finally:
            await _hook("teardown", self._teardown, environment)

    def _check_budget(self) -> None:
        budget, used = self.plan.settings.budget, self._used
        if used is None:
            return
        tokens = (used.input_tokens or 0) + (used.output_tokens or 0)
        if (budget.cost and (used.cost or 0) >= budget.cost) or (budget.tokens and tokens >= budget.tokens):
            spent = f"{tokens:,} tokens, cost {used.cost or 0:.4g}"
            raise SetupError(f"The budget is spent ({spent}), so there is no decision. Raise it, and the gate resumes.")
        if budget.cost and used.cost is None and tokens:
            raise InputError("A budget for cost needs the agent's `price`. Set it in gatewright.yaml.")


async def _hook(name: str, function: Callable[..., Any] | None, argument: Any) -> Any:
    try:
        return function and await event_loop.call_user(function, argument)
    except Exception as error:
        raise SetupError(f"The {name} hook raised {describe(error)}") from None
