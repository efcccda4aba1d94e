"""Curate: from candidate rows and files of cases to the review queue."""

from gatewright.curation.results import CurateResult
from gatewright.orchestration.flow import flow
from gatewright.orchestration.reporting import label_run
from gatewright.project import Project
from gatewright.reports.summaries import summarize_curate
from gatewright.tasks.curate import enqueue, import_files, redact_cases


@flow(summarize=summarize_curate, artifact_key="gatewright-curate")
def curate(dataset: str, files: list[str] | None = None, project: str = ".") -> CurateResult:
    """Queue the waiting candidate rows and the files' cases for review: redacted, and each only once."""
    this_project = Project(project)
    label_run("curate", this_project.name, dataset, [f"dataset:{dataset}"])
    imported = redact_cases(this_project, import_files(this_project, files)) if files else []
    return enqueue(this_project, dataset, imported)
