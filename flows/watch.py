"""Watch: from live traffic to scores, alerts and candidate rows."""

from gatewright.errors import GatewrightError, SetupError
from gatewright.monitoring.results import WatchResult
from gatewright.orchestration.flow import flow
from gatewright.orchestration.reporting import label_run
from gatewright.project import Project
from gatewright.project.inputs import project_contract
from gatewright.reports.summaries import summarize_watch
from gatewright.tasks.watch import emit_events, score_new_traces, send_alerts, write_back_scores


@flow(summarize=summarize_watch, artifact_key="gatewright-watch")
def watch(
    paths: list[str] | None = None, contract: str | None = None, project: str = ".", now: float | None = None
) -> WatchResult:
    """Score the live traffic that is new, and alert. `now` replaces the clock, to replay or simulate traffic."""
    this_project = Project(project)
    label_run("watch", this_project.name)
    this_contract = project_contract(this_project, contract)
    result = score_new_traces(this_project, this_contract, paths or [], now)
    emit_events(this_project, result)

    settings = this_project.settings.watch
    deliveries = (("Alerts", send_alerts, settings.webhook), ("Scores", write_back_scores, settings.write_back))
    for what, deliver, is_wanted in deliveries:
        try:
            if is_wanted:
                deliver(this_project, this_contract)
        except GatewrightError as error:
            result.add_undelivered(what, error)
    if result.failure:
        raise SetupError(result.failure)
    return result
