from gatewright.orchestration import announce, flow
from gatewright.project import Project
from gatewright.tasks.sampling import Filter, HarvestResult, moment, redact_sample, sample, store_batch


@flow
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
    opened = Project(project)
    found = sample(opened, paths or [], Filter(agent, version, moment(since), moment(until)), contract, limit, again)
    result = store_batch(opened, found, redact_sample(opened, found.picks))
    if result.kept:
        announce("rows.waiting", opened.name, {"rows": result.kept})
    return result
