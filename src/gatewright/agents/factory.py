"""Makes the live agent that a `--candidate` or `--baseline` names."""

import itertools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gatewright.agents.settings import AgentSettings, HttpSettings
from gatewright.endpoints.settings import FoundrySettings
from gatewright.user_code.loader import load_afresh, load_function

if TYPE_CHECKING:
    from gatewright.agents.base import Agent

LIVE = ("python:", "function:", "foundry:", "http://", "https://")

_functions: dict[str, Callable[..., Any]] = {}
_inputs: dict[Path, Any] = {}
_numbers = itertools.count(1)


@contextmanager
def named(agent: Callable[..., Any] | str | Path | None) -> Iterator[str | None]:
    """A name for the agent while the gate runs: a flow's parameters are JSON, and a function is not."""
    if not callable(agent):
        yield None if agent is None else str(agent)
        return
    name = f"function:{next(_numbers)}"
    _functions[name] = agent
    try:
        yield name
    finally:
        del _functions[name]


def start_afresh() -> None:
    """Let nothing of an earlier gate in this process stand for an agent that may have changed."""
    load_afresh()
    _inputs.clear()


def is_live(spec: str | AgentSettings) -> bool:
    return isinstance(spec, AgentSettings) or spec.startswith(LIVE)


def make_agent(name: str, spec: str | AgentSettings, root: Path, foundry: FoundrySettings) -> "Agent":
    """Each kind is imported only when it is used."""
    if isinstance(spec, str) and spec.startswith(("python:", "function:")):
        return _python(name, spec, root)
    if isinstance(spec, str):
        from gatewright.endpoints.http import origin

        if spec.startswith("foundry:"):
            spec = AgentSettings(foundry=spec.removeprefix("foundry:"))
        else:  # A path or a query may hold a key, and the name is stored.
            name, spec = origin(spec) if name == spec else name, AgentSettings(http=HttpSettings(url=spec))
    if spec.model:
        from gatewright.agents.model import ModelAgent

        return ModelAgent(name, spec, spec.model, root)
    if spec.http:
        from gatewright.agents.http import HttpAgent

        return HttpAgent(name, spec, spec.http)
    from gatewright.agents.foundry import FoundryAgent

    return FoundryAgent(name, spec, foundry)


def _python(name: str, spec: str, root: Path) -> "Agent":
    from gatewright.agents.file_tracker import FileTracker
    from gatewright.agents.python import PythonAgent

    if function := _functions.get(spec):
        return PythonAgent(getattr(function, "__name__", type(function).__name__), function)
    inputs = _inputs.setdefault(root, FileTracker())  # Agents of one folder may share a module, which loads only once.
    with inputs.watching():
        return PythonAgent(name, load_function(spec.partition(":")[2], root), inputs)
