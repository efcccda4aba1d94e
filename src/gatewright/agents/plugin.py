"""A kind of agent that another package adds under the entry-point group `gatewright.agents`."""

from pathlib import Path

import msgspec

from gatewright.agents.base import Agent, Turn
from gatewright.endpoints.secrets import scrub
from gatewright.errors import InputError, quoted
from gatewright.runs import Call, Json, Message, Run, parse_arguments
from gatewright.runs.json_values import as_json
from gatewright.user_code.plugins import Plugin


class PluginAgent(Agent):
    """Stands between the gate and a plugin's agent, so that a fault in the plugin is an error and never a pass."""

    def __init__(self, name: str, plugin: Plugin, argument: str, root: Path) -> None:
        self.name = name
        self._plugin = plugin
        self._argument = argument
        make_agent = plugin.load()
        with self._plugin.blamed(scrub=scrub):
            agent = make_agent(argument, root)
            if not isinstance(agent, Agent):
                raise plugin.error(f"made {type(agent).__name__}, and not a `gatewright.Agent`.")
            self._agent = agent
            self._copy_attributes()
        self._fingerprint = plugin.fingerprint()

    async def open(self) -> None:
        with self._plugin.blamed(scrub=scrub):
            await self._agent.open()
            self._copy_attributes()

    async def close(self) -> None:
        with self._plugin.blamed(scrub=scrub):
            await self._agent.close()

    async def check(self) -> str:
        with self._plugin.blamed(scrub=scrub):
            return str(await self._agent.check())

    async def answer(self, turn: Turn) -> Run:
        run = _validated_copy(await self._agent.answer(turn))
        for message in run.messages:
            for call in message.calls:
                call.args = parse_arguments(call.args)
        run.error = _error_of(run)
        if run.history:
            run.mark_unread(["history"])
        return run

    def identity(self) -> Json:
        with self._plugin.blamed(scrub=scrub):
            identity = as_json(self._agent.identity())
        return None if identity is None else [self._fingerprint, self._argument, identity]

    def files_read(self) -> dict[str, str]:
        with self._plugin.blamed(scrub=scrub):
            return {str(path): str(mark) for path, mark in self._agent.files_read().items()}

    def _copy_attributes(self) -> None:
        """Take over the agent's version and flags. A flag that is neither True nor False has its cautious value."""
        agent = self._agent
        self.version = None if agent.version is None else str(agent.version)
        self.reports_calls = agent.reports_calls is True
        self.calls_through_turn = agent.calls_through_turn is True
        self.writes_unseen = agent.writes_unseen is not False


def _validated_copy(run: Run) -> Run:
    """Check the types in a plugin's run, and copy it as plain JSON.

    A dict is not taken for a Message or a Call: keys of another form, such as `tool_calls`, would be lost unseen.
    """
    _require(run, Run, "its answer")
    for message in run.messages:
        _require(message, Message, "a message")
        _require(message.text, str, "a message's text")
        for call in message.calls:
            _require(call, Call, "a call")
            _require(call.name, str, "a call's name")
    try:
        return msgspec.convert(as_json(run), Run)
    except msgspec.ValidationError as error:
        raise InputError(f"The agent returned a run that is not valid: {quoted(error)}.") from None


def _require(value: object, expected: type, role: str) -> None:
    if not isinstance(value, expected):
        wanted = "str" if expected is str else f"gatewright.{expected.__name__}"
        raise InputError(f"The agent returned {type(value).__name__} as {role}. Return a `{wanted}`.")


def _error_of(run: Run) -> str | None:
    """Return the error that a run reports, or else why it is no answer. Its calls are checked either way."""
    if run.error is not None:
        return scrub(run.error) or "The agent reported an error."
    if run.history:
        return "The agent returned a `history`. Put all that it said and did in this turn in `messages`."
    if not run.messages:
        return "The agent returned no message. For an empty reply, return one with no text."
    if any(message.role != "assistant" for message in run.messages):
        return "The agent returned a message that is not the assistant's. Return only what it said in this turn."
    return None
