"""The tasks of the harvest flow."""

from collections.abc import Sequence

from gatewright.curation import harvest
from gatewright.curation.harvest import HarvestSample, RunFilter
from gatewright.curation.results import HarvestResult
from gatewright.datasets.queue import Entry
from gatewright.orchestration.reporting import log_problems, log_progress
from gatewright.orchestration.task import task
from gatewright.project import Project
from gatewright.project.inputs import contract_if_any, trace_source
from gatewright.reports.escaping import count


@task("Read and sample the traces", idempotent=True)
def read_and_sample(
    project: Project, paths: Sequence[str], wanted: RunFilter, contract: str | None, limit: int
) -> HarvestSample:
    sample = harvest.take_sample(
        project, trace_source(project, paths), wanted, contract_if_any(project, contract), limit
    )
    log_problems(sample.first_problems)
    log_progress(f"Picked {len(sample.picks):,} of {count(sample.runs_read, 'run')}.")
    return sample


@task("Redact the sample")
def redact_sample(project: Project, sample: HarvestSample) -> list[Entry]:
    return harvest.redacted_rows(project, sample.picks)


@task("Store the candidate rows", idempotent=True)
def store_candidate_rows(project: Project, sample: HarvestSample, rows: list[Entry]) -> HarvestResult:
    return harvest.store_sample(project, sample, rows)
