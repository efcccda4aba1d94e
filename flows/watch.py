from gatewright.errors import SetupError
from gatewright.orchestration import flow
from gatewright.project import Project
from gatewright.tasks.inputs import project_contract
from gatewright.tasks.monitoring import WatchResult, notify, score_new


@flow
def watch(
    paths: list[str] | None = None, contract: str | None = None, project: str = ".", now: float | None = None
) -> WatchResult:
    """Score the live traffic that is new, and alert. `now` replaces the clock, to replay or simulate traffic."""
    opened = Project(project)
    terms = project_contract(opened, contract)
    found = score_new(opened, terms, paths or [], now)
    notify(opened, terms, found)
    if found.failure:
        raise SetupError(found.failure)
    return found
