"""The Python API. Each flow takes its command's options as keywords; what is not given comes from gatewright.yaml."""

from collections.abc import Callable, Sequence
from os import PathLike, fspath
from typing import TYPE_CHECKING

from gatewright.agents.factory import as_parameters
from gatewright.curation.results import CurateResult, HarvestResult, PromoteResult
from gatewright.datasets import Dataset
from gatewright.decisions.archive import Archive
from gatewright.decisions.record import Decision
from gatewright.monitoring.results import WatchResult
from gatewright.orchestration.flow import using_prefect
from gatewright.project import Project, inputs

if TYPE_CHECKING:
    from gatewright.agents.base import Turn

StrPath = str | PathLike[str]
AgentSpec = Callable[["Turn"], object] | StrPath


def gate(
    *,
    candidate: AgentSpec | None = None,
    baseline: AgentSpec | None = None,
    contract: StrPath | None = None,
    dataset: StrPath | None = None,
    against: str | None = None,
    out: StrPath | None = None,
    html: StrPath | None = None,
    concurrency: int | None = None,
    timeout: float | None = None,
    repeats: int | None = None,
    shadow: bool | None = None,
    fresh: bool = False,
    project: StrPath = ".",
    prefect: bool = False,
) -> Decision:
    """Decide whether the candidate may ship. An agent is a function of a turn, or anything that the command takes."""
    from gatewright.flows.gate import gate as gate_flow

    given = {"candidate": candidate, "baseline": baseline}
    agents = {side: agent if callable(agent) else _text(agent) for side, agent in given.items()}
    with as_parameters(agents) as names, using_prefect(prefect or None):
        return gate_flow(
            candidate=names["candidate"],
            baseline=names["baseline"],
            contract=_text(contract),
            dataset=_text(dataset),
            against=against,
            out=_text(out),
            html=_text(html),
            concurrency=concurrency,
            timeout=timeout,
            repeats=repeats,
            shadow=shadow,
            fresh=fresh,
            project=fspath(project),
        )


def harvest(
    paths: StrPath | Sequence[StrPath] = (),
    *,
    limit: int = 200,
    contract: StrPath | None = None,
    agent: str | None = None,
    version: str | None = None,
    since: str | None = None,
    until: str | None = None,
    again: bool = False,
    project: StrPath = ".",
    prefect: bool = False,
) -> HarvestResult:
    """Pick candidate rows from traces: violations first, small talk dropped, all redacted."""
    from gatewright.flows.harvest import harvest as harvest_flow

    with using_prefect(prefect or None):
        return harvest_flow(
            paths=_texts(paths),
            limit=limit,
            contract=_text(contract),
            agent=agent,
            version=version,
            since=since,
            until=until,
            again=again,
            project=fspath(project),
        )


def curate(
    dataset: str, files: StrPath | Sequence[StrPath] = (), *, project: StrPath = ".", prefect: bool = False
) -> CurateResult:
    """Queue the waiting candidate rows and the files' cases for review: redacted, and each only once."""
    from gatewright.flows.curate import curate as curate_flow

    with using_prefect(prefect or None):
        return curate_flow(dataset=dataset, files=_texts(files), project=fspath(project))


def promote(
    dataset: str,
    ids: str | Sequence[str] = (),
    *,
    reviewer: str,
    all: bool = False,
    decision: StrPath | None = None,
    reason: str | None = None,
    project: StrPath = ".",
) -> PromoteResult:
    """Make the next version of a dataset: from queued cases, those accepted in review, or a decision's failures."""
    from gatewright.curation import promotion

    return promotion.promote(
        dataset,
        _texts(ids),
        reviewer=reviewer,
        all=all,
        decision=_text(decision),
        reason=reason,
        project=fspath(project),
    )


def watch(
    paths: StrPath | Sequence[StrPath] = (),
    *,
    contract: StrPath | None = None,
    now: float | None = None,
    project: StrPath = ".",
    prefect: bool = False,
) -> WatchResult:
    """Score the live traffic that is new, and alert. `now` replaces the clock, in seconds since 1970."""
    from gatewright.flows.watch import watch as watch_flow

    with using_prefect(prefect or None):
        return watch_flow(paths=_texts(paths), contract=_text(contract), now=now, project=fspath(project))


def load_dataset(name: StrPath, *, project: StrPath = ".") -> Dataset:
    """Load a dataset by NAME or NAME@VERSION, or the cases of a file."""
    return inputs.load_dataset(Project(fspath(project)), fspath(name))


def load_decision(reference: StrPath = "latest", *, project: StrPath = ".") -> Decision:
    """Load a decision by its id, by the start or end of its id, or from a folder that `out` wrote."""
    return Archive(Project(fspath(project)).work).find(fspath(reference))[0]


def _text(path: StrPath | None) -> str | None:
    return None if path is None else fspath(path)


def _texts(paths: StrPath | Sequence[StrPath]) -> list[str]:
    return [fspath(paths)] if isinstance(paths, str | PathLike) else [fspath(path) for path in paths]
