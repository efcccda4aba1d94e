"""The contract, dataset and traces that a command is given."""

import re
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from gatewright.contracts import Contract, load_contract
from gatewright.datasets import Dataset, Versions, cases_digest, read_cases
from gatewright.datasets.formats.columns import distinct
from gatewright.datasets.formats.readers import READERS
from gatewright.datasets.versions import Manifest
from gatewright.errors import InputError
from gatewright.orchestration import map_shards
from gatewright.project import Project
from gatewright.runs import Run
from gatewright.store.remote import url_of
from gatewright.traces.reader import Mapper, read_runs
from gatewright.traces.sources.files import OnProblem


def project_contract(project: Project, given: str | None) -> Contract:
    if not (path := given or project.settings.contract):
        raise InputError("There is no contract. Give --contract, or set `contract` in gatewright.yaml.")
    return load_contract(project.find(path))


def contract_if_any(project: Project, given: str | None = None) -> Contract | None:
    return project_contract(project, given) if given or project.settings.contract else None


def load_dataset(project: Project, reference: str) -> Dataset:
    """NAME, NAME@VERSION or a file of cases."""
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


def trace_paths(project: Project, given: Sequence[str]) -> list[Path]:
    """Those given, or else the project's. None at all means that Application Insights is the source."""
    traces = project.settings.traces
    if not (given or traces.paths or traces.app_insights):
        raise InputError("There are no traces to read. Give their path, or set `traces` in gatewright.yaml.")
    return [project.find(path) for path in given] or [
        Path(path) if url_of(path) else project.root / path for path in traces.paths
    ]


def watch_folder(contract_id: str) -> str:
    return f"watch/{re.sub(r'[^A-Za-z0-9_-]', '_', contract_id)}"


def watch_folders(project: Project) -> list[str]:
    return sorted({"/".join(key.split("/")[:2]) for key in project.work.list("watch")})


def runs_in(project: Project, paths: Iterable[Path], on_problem: OnProblem = lambda _: None) -> Iterator[Run]:
    return read_runs(paths, on_problem, mapper_of(project))


def mapper_of(project: Project) -> Mapper:
    return partial(map_shards, dask=project.settings.dask)
