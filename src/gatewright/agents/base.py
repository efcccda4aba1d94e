"""What the gate needs of any live agent, and what the agent is given."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from gatewright.agents.toolbox import Toolbox
from gatewright.runs import Json, Run


@dataclass(slots=True)
class Turn:
    """One user turn. It holds nothing of what is expected of the agent."""

    query: str
    messages: list[dict[str, Any]]
    """The conversation in OpenAI's form, ending with this turn."""
    case_id: str
    trial: int
    """Counts the case's trials on this side from 0, confirmation included."""
    attempt: int
    """1, or 2 on the retry of an errored trial."""
    conversation_id: str
    """The same for every turn of one attempt."""
    context: Any
    tool_definitions: list[dict[str, Any]] | None
    tools: Toolbox

    def call(self, name: str, args: dict[str, Any] | None = None) -> Any:
        """Run a fixture or a configured tool, and record it. Raises ToolError or TimeoutError as the tool does."""
        return self.tools.call(name, args or {})

    async def acall(self, name: str, args: dict[str, Any] | None = None) -> Any:
        """`call` for an async agent. Calls that are awaited together share a step."""
        return await self.tools.acall(name, args or {})


class Agent(ABC):
    """A live agent. One instance answers many trials at once, so it keeps no state of any one of them."""

    name: str
    version: str | None = None
    calls_through_turn = False
    """The agent calls every tool through the turn, so a turn with no such call shows that it called none."""
    writes_unseen = True
    """The agent may run tools of its own that change a real system. It is then refused in shadow mode."""

    async def open(self) -> None:  # noqa: B027
        """Connect, before the first trial. A SetupError stops the gate."""

    async def close(self) -> None:  # noqa: B027
        """Release what `open` took, after the last trial."""

    @abstractmethod
    async def answer(self, turn: Turn) -> Run:
        """Return what the agent did in answer to the turn, without the messages that it was given."""

    async def check(self) -> str:
        """Show, for `gatewright doctor`, that the agent can be reached. No case is run."""
        try:
            await self.open()
        finally:
            await self.close()
        return "It loads."

    def identity(self) -> Json:
        """Return all that is known to decide the agent's answers, or None if a change could go unseen."""
        return None

    def files_read(self) -> dict[str, str]:
        """Return the files that the agent has read so far, each with a mark of its content."""
        return {}
