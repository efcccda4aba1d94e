"""The tasks of the curate flow."""

from collections.abc import Sequence

from gatewright.curation import intake
from gatewright.curation.redaction import redact_entries
from gatewright.curation.results import CurateResult
from gatewright.datasets.queue import Entry
from gatewright.orchestration.reporting import log_progress
from gatewright.orchestration.task import task
from gatewright.project import Project
from gatewright.reports.escaping import count


@task("Import the files", idempotent=True)
def import_files(project: Project, files: Sequence[str]) -> list[Entry]:
    entries = intake.read_entries(project, files)
    log_progress(f"Read {count(len(entries), 'case')} from {count(len(files), 'file')}.")
    return entries


@task("Redact the cases")
def redact_cases(project: Project, entries: Sequence[Entry]) -> list[Entry]:
    log_progress(f"Redacting {count(len(entries), 'case')}.")
    return redact_entries(project, entries)


@task("Queue for {dataset}")
def enqueue(project: Project, dataset: str, entries: Sequence[Entry]) -> CurateResult:
    log_progress("Looking for duplicates among the new cases, the queue and the dataset.")
    return intake.enqueue(project, dataset, entries)
