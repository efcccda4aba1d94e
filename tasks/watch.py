"""The tasks of the watch flow."""

from collections.abc import Sequence

from gatewright.contracts import Contract
from gatewright.monitoring.results import WatchResult
from gatewright.monitoring.watch_pass import catch_up
from gatewright.orchestration.reporting import announce, log_problems, log_progress
from gatewright.orchestration.task import task
from gatewright.project import Project
from gatewright.project.inputs import trace_source
from gatewright.reports.escaping import count
from gatewright.store.keys import watch_folder


@task("Score the new traces")
def score_new_traces(project: Project, contract: Contract, paths: Sequence[str], now: float | None) -> WatchResult:
    result = catch_up(project, contract, trace_source(project, paths), now)
    log_problems([*result.problems, *(alert.message for alert in result.alerts if alert.state == "open")])
    log_progress(f"Scored {count(result.scored, 'run')} under the contract {contract.id}.")
    return result


@task("Emit the events")
def emit_events(project: Project, result: WatchResult) -> None:
    for alert in result.alerts:
        announce(f"alert.{alert.state}", project.name, {"incident": alert.incident, "message": alert.message})
    if result.candidates:
        announce("rows.waiting", project.name, {"rows": result.candidates})


@task("Send the alerts", idempotent=True)
def send_alerts(project: Project, contract: Contract) -> None:
    from gatewright.monitoring import delivery
    from gatewright.user_code import event_loop

    event_loop.run(delivery.send_alerts(project.work, f"{watch_folder(contract.id)}/alerts", project.settings.watch))


@task("Write the scores back", idempotent=True)
def write_back_scores(project: Project, contract: Contract) -> None:
    from gatewright.monitoring import delivery
    from gatewright.user_code import event_loop

    event_loop.run(delivery.write_back(project.work, f"{watch_folder(contract.id)}/unsent"))
