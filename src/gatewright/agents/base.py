"""What the gate needs of any live agent, and what the agent is given."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

from gatewright.agents.toolbox import Toolbox
from gatewright.runs import Json, JsonObject, Run


@dataclass(slots=True)
class Turn:
    """One message from the user, with all that an agent needs to answer it.

    The gate makes a turn for each user message of a case. It holds nothing of what is expected of the agent.

        def answer(turn):
            order = turn.call("lookup_order", {"id": "A-1"})
            return f"Your order is {order['status']}."
    """

    query: str
    """The text that the user has just sent."""
    messages: list[JsonObject]
    """The conversation so far in the form of OpenAI's Chat Completions. The last message holds `query`."""
    case_id: str
    """The id of the dataset's case that is being played."""
    trial: int
    """The number of this play of the case, from 0. Repeats, and reruns that confirm a result, count on from there."""
    attempt: int
    """The number of the attempt: 1, or 2 when a trial that errored is tried again."""
    conversation_id: str
    """An id that all turns of one attempt share, and no others. Use it as the key of a session or a thread."""
    context: Json
    """A copy of the case's `context`, such as retrieved documents, or None if it has none."""
    tool_definitions: list[JsonObject] | None
    """A copy of the case's `tool_definitions`, or None if it has none."""
    tools: Toolbox
    """The gate's record of this attempt's tool calls. An agent uses it through `call` and `acall`."""

    def call(self, name: str, args: JsonObject | None = None) -> Json:
        """Call a tool and return its result. The call is checked against the contract, even if it fails.

        A fixture of the case answers it, or else the function under `tools` in gatewright.yaml. It raises what the
        tool raises: ToolError for a fixture's `error` or a call that nothing answers, TimeoutError for its `timeout`.
        """
        return self.tools.call(name, args or {})

    async def acall(self, name: str, args: JsonObject | None = None) -> Json:
        """Call a tool from async code, as `call` does. Calls that are awaited together count as parallel."""
        return await self.tools.acall(name, args or {})


class Agent(ABC):
    """A live agent that the gate can call. Subclass it to add a kind of agent; only `answer` must be written.

    A package offers the kind through an entry point in the group `gatewright.agents`. For `--candidate KIND:ARGUMENT`,
    the entry point named KIND is called with ARGUMENT and the project's folder (a Path), and returns the agent.

    One instance answers many trials at once on one event loop. So it must not block, and whatever it remembers of
    a conversation it keeps under `turn.conversation_id`.

    The three flags start at their cautious values. An agent that shows no call, and sets neither `reports_calls` nor
    `calls_through_turn`, may have used tools unseen: its tool clauses are unknown, and do not pass.
    """

    name: str
    """The name that reports show. A plugin's agent need not set it: the gate uses the name that it was given."""
    version: str | None = None
    """The version that reports show, if there is one. It may be set as late as `open`."""
    reports_calls: bool = False
    """Whether each run from `answer` lists every call that the agent made by itself, or has "calls" in `missing`."""
    calls_through_turn: bool = False
    """Whether the agent calls every tool through the turn. This counts only where fixtures or tools are supplied."""
    writes_unseen: bool = True
    """Whether the agent may change a real system by any way but the turn.

    If so, shadow mode refuses it, and an errored trial is not tried again where the contract has tools that write.
    """

    async def open(self) -> None:  # noqa: B027
        """Connect, before the first trial. An exception stops the gate; raise a SetupError to tell the user the fix."""

    async def close(self) -> None:  # noqa: B027
        """Release what `open` took, after the last trial. It is called even if `open` failed or was never reached."""

    @abstractmethod
    async def answer(self, turn: Turn) -> Run:
        """Return what the agent said and did in this turn, without the messages that it was given.

        The simplest answer is `Run(messages=[Message("assistant", "Hello")])`. Calls that the agent made by itself go
        in a message's `calls`; those made through the turn are recorded already. An exception errors the trial, which
        then never passes. Only a SetupError stops the whole gate.
        """

    async def check(self) -> str:
        """Show that the agent can be reached, without running a case. `gatewright doctor` prints what is returned."""
        try:
            await self.open()
        finally:
            await self.close()
        return "It loads."

    def identity(self) -> Json:
        """Return JSON that changes whenever the agent's answers might, such as its prompt and its model's name.

        An interrupted gate resumes only while this is unchanged. With None, which is the default, it never resumes.
        """
        return None

    def files_read(self) -> dict[str, str]:
        """Return the files that the agent has read so far, as absolute paths, each with the SHA-256 of its content.

        An interrupted gate does not resume once one has changed. Files that `identity` covers need not be listed.
        """
        return {}
