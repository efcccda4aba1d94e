"""The steps of watch."""

import copy
import time
from collections.abc import Sequence
from typing import Any

from gatewright.contracts import Checker, Contract
from gatewright.errors import GatewrightError, InputError, SetupError
from gatewright.monitoring.files import Files
from gatewright.monitoring.incidents import Alert
from gatewright.monitoring.insights import Insights
from gatewright.monitoring.state import Ledger
from gatewright.orchestration import announce, task
from gatewright.outcomes.metrics import outcome_metrics
from gatewright.project import Project
from gatewright.runs.result import Result
from gatewright.tasks.inputs import mapper_of, trace_paths, watch_folder
from gatewright.tasks.watching import Pass, Totals

MAX_PROBLEMS = 20


class WatchResult(Result, kw_only=True):
    scored: int = 0
    violations: int = 0
    """Runs on which a `block` clause failed."""
    candidates: int = 0
    incomplete: int = 0
    waiting: int = 0
    judged: int = 0
    rates: list[dict[str, Any]] = []
    outcomes: list[dict[str, Any]] = []
    alerts: list[Alert] = []
    problems: list[str] = []
    failure: str | None = None
    """Why the pass stopped. What it had not stored by then is read again by the next."""


@task
def score_new(project: Project, contract: Contract, paths: Sequence[str], now: float | None) -> WatchResult:
    checker, ledger = Checker(contract, lambda: project.redactor), Ledger(project.work, watch_folder(contract.id))
    files, insights = trace_paths(project, paths), project.settings.traces.app_insights
    source = Insights(insights) if insights and not files else Files(files, mapper_of(project))
    totals, failure, done = Totals(), None, False
    while not done:
        attempt, moment = copy.deepcopy(totals), time.time() if now is None else now
        try:
            won = Pass(project, checker, source, ledger, moment).run(attempt)
            done = won and not source.more
        except (InputError, SetupError, OSError) as error:
            ledger.discard()
            failed, failure, attempt = Pass(project, checker, source, ledger, moment), str(error), copy.deepcopy(totals)
            failed.incidents.source(failure)
            won = done = failed.commit(attempt)
        totals = attempt if won else totals
    counts = {name: number for name, number in totals.counts.items() if name in WatchResult.__struct_fields__}
    found = WatchResult(rates=totals.rates.rows(), outcomes=outcome_metrics(totals.outcomes), **counts)  # type: ignore[arg-type]
    found.alerts, found.problems, found.failure = totals.alerts, totals.problems[:MAX_PROBLEMS], failure
    return found


@task
def notify(project: Project, contract: Contract, found: WatchResult) -> None:
    """Alerts go out as Prefect events and to the webhook; scores go to Application Insights."""
    settings, folder = project.settings.watch, watch_folder(contract.id)
    for alert in found.alerts:
        announce(f"alert.{alert.state}", project.name, {"incident": alert.incident, "message": alert.message})
    if found.candidates:
        announce("rows.waiting", project.name, {"rows": found.candidates})
    if not (settings.webhook or settings.write_back):
        return
    from gatewright.monitoring.delivery import send_alerts, write_back
    from gatewright.user_code import event_loop

    sendings = [("Alerts", send_alerts(project.work, f"{folder}/alerts", settings))] if settings.webhook else []
    sendings += [("Scores", write_back(project.work, f"{folder}/unsent"))] if settings.write_back else []
    for what, sending in sendings:
        try:
            event_loop.run(sending)
        except GatewrightError as error:
            found.problems.append(f"{what} could not be sent, and wait for the next pass. {error}")
