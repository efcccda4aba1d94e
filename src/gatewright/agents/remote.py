"""What agents behind an endpoint share: the connection, and the loop that answers their function calls."""

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable, Callable
from typing import NamedTuple

from gatewright.agents.base import Agent, Turn
from gatewright.agents.settings import AgentSettings
from gatewright.agents.toolbox import describe_tool_error
from gatewright.endpoints.service import Service
from gatewright.runs import Call, JsonObject, Message, Run, Usage
from gatewright.runs.json_values import as_text
from gatewright.runs.run import total_usage

MAX_STEPS = 50


class ToolOutput(NamedTuple):
    """The result of a call that an agent asked for, as the text to send back."""

    call_id: str | None
    text: str


TakeStep = Callable[[list[ToolOutput]], Awaitable[Run]]
"""A function that sends an agent the outputs of its last calls, none at first, and returns its next messages."""


class RemoteAgent(Agent):
    """An agent that is reached through a Service."""

    service: Service
    reports_calls = True

    def __init__(self, name: str, settings: AgentSettings) -> None:
        self.name = name
        self.settings = settings
        self.version = None if settings.version is None else str(settings.version)

    async def close(self) -> None:
        await self.service.close()

    def priced(self, usage: Usage | None) -> Usage | None:
        """Set the usage's cost if the agent has a price, and return the usage."""
        if usage and self.settings.price:
            usage.cost = self.settings.price.cost_of(usage)
        return usage


class CallingAgent(RemoteAgent):
    """A remote agent that asks its caller to run its function tools."""

    tool_definitions: list[JsonObject] | None = None

    @abstractmethod
    def start_turn(self, turn: Turn) -> TakeStep:
        """Return the function that takes this turn's steps. It holds whatever must last from one to the next."""

    async def answer(self, turn: Turn) -> Run:
        toolbox = turn.tools
        run = Run(tool_definitions=self.tool_definitions)
        take_step = self.start_turn(turn)
        outputs: list[ToolOutput] = []
        for _ in range(MAX_STEPS):
            step = await take_step(outputs)
            run.usage = total_usage([run.usage, self.priced(step.usage)])
            run.error = step.error
            run.metadata |= step.metadata
            run.mark_unread(step.unread)
            requested = [call for message in step.messages for call in message.calls if _is_request(call)]
            toolbox.add_messages(list(map(_without_requests, step.messages)), before_calls=bool(requested))
            outputs = await asyncio.gather(*(self._run_tool(turn, call, run) for call in requested))
            if not requested or run.error or toolbox.unanswered:
                run.missing = sorted({*run.missing, *step.missing})
                return run
        run.error = f"The agent was still calling tools after {MAX_STEPS} steps."
        return run

    async def _run_tool(self, turn: Turn, call: Call, run: Run) -> ToolOutput:
        """Answer one call. A call to the `route_tool` sets the run's route, and is not recorded."""
        if call.name == self.settings.route_tool and isinstance(call.args, dict):
            run.route = as_text(next(iter(call.args.values()), ""))
            return ToolOutput(call.id, "Routed.")
        try:
            return ToolOutput(call.id, as_text(await turn.tools.acall(call.name, call.args)))
        except Exception as error:
            return ToolOutput(call.id, as_text({"error": describe_tool_error(error)}))


def _is_request(call: Call) -> bool:
    """Say whether the service asks its caller to run a call, and has not run it by itself."""
    return call.type == "function" and call.ok is None


def _without_requests(message: Message) -> Message:
    """Keep only the calls that the service ran by itself. The toolbox records the others as it runs them."""
    return Message(message.role, message.text, [call for call in message.calls if not _is_request(call)])
