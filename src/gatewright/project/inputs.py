"""Loads the contract, dataset and traces that a command is given, or else the project's own."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gatewright.contracts import Contract, load_contract
from gatewright.datasets import Dataset, Versions, cases_digest, read_cases
from gatewright.datasets.formats.columns import distinct
from gatewright.datasets.formats.readers import READERS
from gatewright.datasets.versions import Manifest
from gatewright.errors import InputError
from gatewright.orchestration.dask import dask_client
from gatewright.project import Project
from gatewright.runs import Run
from gatewright.store.remote import url_of
from gatewright.traces.reader import Mapper, read_runs
from gatewright.traces.sources.files import OnProblem
from gatewright.traces.workers import map_shards

if TYPE_CHECKING:
    from gatewright.traces.sources.base import TraceSource


def project_contract(project: Project, given: str | None) -> Contract:
    if not (path := given or project.settings.contract):
        raise InputError("There is no contract. Give --contract, or set `contract` in gatewright.yaml.")
    return load_contract(project.find(path), project.code)


def contract_if_any(project: Project, given: str | None = None) -> Contract | None:
    return project_contract(project, given) if given or project.settings.contract else None


def load_dataset(project: Project, reference: str) -> Dataset:
    """Load the dataset that NAME, NAME@VERSION or the path of a file of cases refers to."""
    path = project.find(reference)
    if path.resolve().parent.parent == (project.root / "datasets").resolve() and path.suffix == ".parquet":
        reference = f"{path.resolve().parent.name}@{path.stem}"
    elif path.is_file() or path.suffix.lower() in READERS:
        cases = distinct(read_cases(path), path)
        return Dataset(Manifest(name=path.name, digest=cases_digest(cases)), cases)
    name, _, version = reference.partition("@")
    if version not in ("", "latest") and not version.removeprefix("v").isdecimal():
        raise InputError(f"`{version}` is no version. Write {name}@3, or {name} for the latest.")
    return Versions(project.datasets, name).load(None if version in ("", "latest") else int(version.removeprefix("v")))


def trace_source(project: Project, given: Sequence[str]) -> "TraceSource":
    """Choose where harvest and watch read: the given paths, or else the project's, or else Application Insights."""
    from gatewright.traces.sources.file_source import FileSource

    settings = project.settings.traces
    if given:
        return FileSource([project.find(path) for path in given], _shard_mapper(project))
    if settings.paths:
        paths = [Path(path) if url_of(path) else project.root / path for path in settings.paths]
        return FileSource(paths, _shard_mapper(project))
    if settings.app_insights:
        from gatewright.traces.sources.app_insights import AppInsightsSource

        return AppInsightsSource(settings.app_insights)
    raise InputError("There are no traces to read. Give their path, or set `traces` in gatewright.yaml.")


def runs_in(project: Project, paths: Iterable[Path], on_problem: OnProblem = lambda _: None) -> Iterator[Run]:
    return read_runs(paths, on_problem, _shard_mapper(project))


def _shard_mapper(project: Project) -> Mapper:
    address = project.settings.dask
    return partial(map_shards, connect=partial(dask_client, address)) if address else map_shards
