"""A kind of agent that another package adds under the entry-point group `gatewright.agents`."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec

from gatewright.agents.base import Agent, Turn
from gatewright.errors import GatewrightError, InputError, quoted, quoted_exception
from gatewright.runs import Json, Run
from gatewright.runs.json_values import as_json
from gatewright.user_code.plugins import Plugin


class PluginAgent(Agent):
    """Stands between the gate and a plugin's agent, so that a fault in the plugin is an error and never a pass."""

    def __init__(self, name: str, plugin: Plugin, argument: str, root: Path) -> None:
        self.name, self._plugin, self._argument = name, plugin, argument
        make = plugin.load()
        with self._blaming_the_plugin():
            agent = make(argument, root)
        if not isinstance(agent, Agent):
            raise plugin.error(f"made {type(agent).__name__}, and not a `gatewright.Agent`.")
        self._agent, self._fingerprint = agent, plugin.fingerprint()
        self._copy_attributes()

    async def open(self) -> None:
        with self._blaming_the_plugin():
            await self._agent.open()
        self._copy_attributes()

    async def close(self) -> None:
        with self._blaming_the_plugin():
            await self._agent.close()

    async def answer(self, turn: Turn) -> Run:
        run = await self._agent.answer(turn)
        if not isinstance(run, Run):
            raise InputError(f"The agent returned {type(run).__name__}. Return a `gatewright.Run`.")
        try:
            return msgspec.convert(as_json(run), Run)
        except msgspec.ValidationError as error:
            raise InputError(f"The agent returned a run that is not valid: {quoted(error)}.") from None

    def identity(self) -> Json:
        with self._blaming_the_plugin():
            own = self._agent.identity()
        return None if own is None else [self._fingerprint, self._argument, as_json(own)]

    def _copy_attributes(self) -> None:
        agent = self._agent
        self.version = None if agent.version is None else str(agent.version)
        self.calls_through_turn, self.writes_unseen = agent.calls_through_turn, agent.writes_unseen

    @contextmanager
    def _blaming_the_plugin(self) -> Iterator[None]:
        try:
            yield
        except GatewrightError:
            raise
        except (Exception, SystemExit) as error:
            raise self._plugin.error(f"raised {quoted_exception(error)}") from None
