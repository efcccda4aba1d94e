from gatewright.orchestration import flow
from gatewright.project import Project
from gatewright.tasks.curation import CurateResult, enqueue, import_files, redact


@flow
def curate(dataset: str, files: list[str] | None = None, project: str = ".") -> CurateResult:
    """Queue the waiting candidate rows and the files' cases for review: redacted, and each only once."""
    opened = Project(project)
    imported = redact(opened, import_files(opened, files)) if files else []
    return enqueue(opened, dataset, imported)
