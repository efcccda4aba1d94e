"""What agents behind an endpoint share: the connection, and the loop that answers their function calls."""

import asyncio
from abc import abstractmethod
from typing import Any

from gatewright.agents.base import Agent, Turn
from gatewright.agents.settings import AgentSettings
from gatewright.agents.toolbox import tool_error
from gatewright.endpoints.service import Service
from gatewright.runs import Call, Message, Run, Usage
from gatewright.runs.json_values import as_text
from gatewright.runs.run import total_usage

MAX_STEPS = 50


class RemoteAgent(Agent):
    service: Service

    def __init__(self, name: str, settings: AgentSettings) -> None:
        self.name, self.settings = name, settings
        self.version = None if settings.version is None else str(settings.version)

    async def close(self) -> None:
        await self.service.close()

    def priced(self, usage: Usage | None) -> Usage | None:
        if usage and self.settings.price:
            usage.cost = self.settings.price.of(usage.input_tokens, usage.output_tokens)
        return usage


class CallingAgent(RemoteAgent):
    """One that asks its caller to run its function tools."""

    tool_definitions: list[dict[str, Any]] | None = None

    @abstractmethod
    async def step(self, turn: Turn, state: dict[str, Any], outputs: list[tuple[Call, str]]) -> Run:
        """The agent's next messages, given the outputs of its last calls. `state` lasts for the turn."""

    async def answer(self, turn: Turn) -> Run:
        toolbox = turn.tools
        run = Run(tool_definitions=self.tool_definitions)
        state: dict[str, Any] = {}
        outputs: list[tuple[Call, str]] = []
        for _ in range(MAX_STEPS):
            said = await self.step(turn, state, outputs)
            run.usage, run.error = total_usage([run.usage, self.priced(said.usage)]), said.error
            run.metadata |= said.metadata
            asked = [call for message in said.messages for call in message.calls if call.type == "function"]
            toolbox.add([_hosted(message) for message in said.messages], before_calls=bool(asked))
            outputs = list(zip(asked, await asyncio.gather(*(self._output(turn, c, run) for c in asked)), strict=True))
            if not asked or run.error or toolbox.unanswered:
                return run
        run.error = f"The agent was still calling tools after {MAX_STEPS} steps."
        return run

    async def _output(self, turn: Turn, call: Call, run: Run) -> str:
        if call.name == self.settings.route_tool and isinstance(call.args, dict):
            run.route = as_text(next(iter(call.args.values()), ""))
            return "Routed."
        try:
            return as_text(await turn.tools.acall(call.name, call.args))
        except Exception as error:
            return as_text({"error": tool_error(error)})


def _hosted(message: Message) -> Message:
    """The message with only the calls that the service ran by itself."""
    return Message(message.role, message.text, [call for call in message.calls if call.type != "function"])
