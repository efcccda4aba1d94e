"""Makes the live agent that a `--candidate` or `--baseline` names. Each kind is imported only when it is used."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from gatewright.agents.settings import AgentSettings, HttpSettings
from gatewright.endpoints.settings import FoundrySettings
from gatewright.errors import InputError, suggest
from gatewright.store.remote import url_of
from gatewright.traces.sources.remote import matching
from gatewright.user_code.loader import CodeLoader, UserFunction
from gatewright.user_code.plugins import installed_plugins

if TYPE_CHECKING:
    from gatewright.agents.base import Agent
    from gatewright.agents.file_tracker import FileTracker

URL_PREFIXES = ("http://", "https://")
LIVE_PREFIXES = ("python:", "passed:", "foundry:", *URL_PREFIXES)
RESERVED_PREFIXES = ("decision:", "git:")
BUILT_IN_KINDS = ("python", "foundry", "http", "https", "decision", "git")
KIND = re.compile(r"[A-Za-z][\w.-]+")
"""The form of a kind's name. One letter is a drive on Windows."""

_passed_agents: ContextVar[Mapping[str, UserFunction | str]] = ContextVar("passed_agents")


@contextmanager
def as_parameters(agents: Mapping[str, UserFunction | str | None]) -> Iterator[dict[str, str | None]]:
    """Yield each side's agent in a form that can be a flow's parameter, which Prefect stores.

    A function is no JSON, and a URL may hold a key. So `passed:SIDE` stands for either, until the block ends.
    """
    passed = {
        side: agent for side, agent in agents.items() if agent and (callable(agent) or agent.startswith(URL_PREFIXES))
    }
    named = {side: agent for side, agent in agents.items() if not callable(agent)}
    token = _passed_agents.set(passed)
    try:
        yield named | {side: f"passed:{side}" for side in passed}
    finally:
        _passed_agents.reset(token)


def is_live(spec: str | AgentSettings, root: Path) -> bool:
    """Say whether a spec names an agent to call, and not runs that were recorded.

    A `KIND:ARGUMENT` of an unknown kind counts as an agent unless it names files, so that `make` can explain it.
    """
    if isinstance(spec, AgentSettings) or spec.startswith(LIVE_PREFIXES):
        return True
    kind, colon, _ = spec.partition(":")
    if not colon or spec.startswith(RESERVED_PREFIXES) or url_of(spec):
        return False
    if kind in installed_plugins("agents"):
        return True
    return KIND.fullmatch(kind) is not None and not (matching(Path(spec)) or matching(root / spec))


class AgentFactory:
    """Makes the agents of one folder for one gate."""

    def __init__(self, root: Path, code: CodeLoader, foundry: FoundrySettings) -> None:
        self._root = root
        self._code = code
        self._foundry = foundry

    def make(self, name: str, spec: str | AgentSettings) -> "Agent":
        """Make the agent for a spec that `is_live` accepts. `name` is what reports will call it."""
        if isinstance(spec, AgentSettings):
            return self._from_settings(name, spec)
        kind, _, argument = spec.partition(":")
        match kind:
            case "python":
                return self._from_file(name, argument)
            case "passed":
                return self._from_passed(argument)
            case "foundry":
                return self._from_settings(name, AgentSettings(foundry=argument))
            case "http" | "https":
                return self._from_url(name, spec)
        return self._from_plugin(name, kind, argument)

    @cached_property
    def _tracker(self) -> "FileTracker":
        """The one tracker of the folder's Python agents. They may share a module, which loads only once."""
        from gatewright.agents.file_tracker import FileTracker

        return FileTracker()

    def _from_file(self, name: str, spec: str) -> "Agent":
        from gatewright.agents.python import PythonAgent

        with self._tracker.watching():
            return PythonAgent(name, self._code.load_function(spec, self._root), self._tracker)

    def _from_passed(self, side: str) -> "Agent":
        from gatewright.agents.python import PythonAgent

        agent = _passed_agents.get({}).get(side)
        if agent is None:
            raise InputError("This agent was passed to another gate. Name it under `agents` in gatewright.yaml.")
        if isinstance(agent, str):
            return self._from_url(agent, agent)
        return PythonAgent(getattr(agent, "__name__", type(agent).__name__), agent)

    def _from_plugin(self, name: str, kind: str, argument: str) -> "Agent":
        from gatewright.agents.plugin import PluginAgent

        plugins = installed_plugins("agents")
        if kind not in plugins:
            raise InputError(
                f"There is no kind of agent `{kind}`. {suggest(kind, [*BUILT_IN_KINDS, *plugins])} "
                "If a plugin adds it, install the plugin. If this is a path, start it with `./`."
            )
        return PluginAgent(name, plugins[kind], argument, self._root)

    def _from_url(self, name: str, url: str) -> "Agent":
        from gatewright.endpoints.http import origin

        stored_name = origin(url) if name == url else name  # A path or a query may hold a key.
        return self._from_settings(stored_name, AgentSettings(http=HttpSettings(url=url)))

    def _from_settings(self, name: str, settings: AgentSettings) -> "Agent":
        if settings.model:
            from gatewright.agents.model import ModelAgent

            return ModelAgent(name, settings, settings.model, self._root)
        if settings.http:
            from gatewright.agents.http import HttpAgent

            return HttpAgent(name, settings, settings.http)
        from gatewright.agents.foundry import FoundryAgent

        return FoundryAgent(name, settings, self._foundry)
