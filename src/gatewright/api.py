"""The Python API. Each function takes its command's options as keywords, and runs the same flow."""

from collections.abc import Callable, Sequence
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gatewright.agents.factory import named
from gatewright.decisions.record import Decision
from gatewright.orchestration import launch

if TYPE_CHECKING:
    from gatewright.tasks.curation import CurateResult
    from gatewright.tasks.monitoring import WatchResult
    from gatewright.tasks.promotion import PromoteResult
    from gatewright.tasks.sampling import HarvestResult

Paths = str | Path | Sequence[str | Path]
AgentSpec = Callable[..., Any] | str | Path | None


def gate(*, candidate: AgentSpec = None, baseline: AgentSpec = None, **options: Any) -> Decision:
    """Decide whether the candidate may ship. An agent may be a function."""
    from gatewright.flows.gate import gate as flow

    with named(candidate) as candidate_name, named(baseline) as baseline_name:
        return launch(flow, candidate=candidate_name, baseline=baseline_name, **_plain(options))


def curate(dataset: str, files: Paths = (), **options: Any) -> "CurateResult":
    """Queue waiting candidate rows and the files' cases for review."""
    from gatewright.flows.curate import curate as flow

    return launch(flow, dataset=dataset, files=_listed(files), **_plain(options))


def promote(dataset: str, ids: Sequence[str] = (), **options: Any) -> "PromoteResult":
    """Make the next version of a dataset."""
    from gatewright.tasks.promotion import promote

    return promote(dataset, _listed(ids), **_plain(options))


def harvest(paths: Paths = (), **options: Any) -> "HarvestResult":
    """Pick candidate rows from traces."""
    from gatewright.flows.harvest import harvest as flow

    return launch(flow, paths=_listed(paths), **_plain(options))


def watch(paths: Paths = (), **options: Any) -> "WatchResult":
    """Score the live traffic that is new."""
    from gatewright.flows.watch import watch as flow

    return launch(flow, paths=_listed(paths), **_plain(options))


def _listed(paths: Paths) -> list[str]:
    return [fspath(paths)] if isinstance(paths, str | PathLike) else [fspath(path) for path in paths]


def _plain(options: dict[str, Any]) -> dict[str, Any]:
    return {name: fspath(value) if isinstance(value, PathLike) else value for name, value in options.items()}
