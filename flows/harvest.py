"""Harvest: from traces to candidate rows."""

from gatewright.curation.harvest import RunFilter, parse_time
from gatewright.curation.results import HarvestResult
from gatewright.orchestration.flow import flow
from gatewright.orchestration.reporting import announce, label_run
from gatewright.project import Project
from gatewright.reports.summaries import summarize_harvest
from gatewright.tasks.harvest import read_and_sample, redact_sample, store_candidate_rows


@flow(summarize=summarize_harvest, artifact_key="gatewright-harvest")
def harvest(
    paths: list[str] | None = None,
    limit: int = 200,
    contract: str | None = None,
    agent: str | None = None,
    version: str | None = None,
    since: str | None = None,
    until: str | None = None,
    again: bool = False,
    project: str = ".",
) -> HarvestResult:
    """Turn the traces that are new into candidate rows: violations first, small talk dropped."""
    this_project = Project(project)
    label_run("harvest", this_project.name)
    wanted = RunFilter(agent, version, parse_time(since), parse_time(until), again)
    sample = read_and_sample(this_project, paths or [], wanted, contract, limit)
    result = store_candidate_rows(this_project, sample, redact_sample(this_project, sample))
    if result.kept:
        announce("rows.waiting", this_project.name, {"rows": result.kept})
    return result
