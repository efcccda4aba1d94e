from gatewright.orchestration import announce, flow
from gatewright.project import Project
from gatewright.tasks.sampling import Filter, Harvested, candidate_rows, moment, sample, store_batch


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
) -> Harvested:
    """Turn the traces that are new into candidate rows: violations first, small talk dropped."""
    opened = Project(project)
    found = sample(opened, paths or [], Filter(agent, version, moment(since), moment(until)), contract, limit, again)
    result = store_batch(opened, found, candidate_rows(opened, found.picks))
    if result.kept:
        announce("rows.waiting", opened.name, {"rows": result.kept})
    return result
