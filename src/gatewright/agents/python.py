"""An agent that is a Python function."""

from collections.abc import Callable
from typing import Any

from gatewright.agents.base import Agent, Turn
from gatewright.agents.file_tracker import FileTracker
from gatewright.agents.span_capture import capturing, run_in
from gatewright.agents.toolbox import unreported
from gatewright.errors import InputError
from gatewright.runs import Message, Run
from gatewright.runs.json_values import as_json
from gatewright.traces.formats.plain import read_plain
from gatewright.user_code.event_loop import call_user
from gatewright.user_code.loader import source_digests


class PythonAgent(Agent):
    calls_through_turn = True
    writes_unseen = False

    def __init__(self, name: str, function: Callable[..., Any], inputs: FileTracker | None = None) -> None:
        """`inputs` has watched the function's module load. Without it, a change to the agent could go unseen."""
        self.name, self._function, self._inputs = name, function, inputs or FileTracker(blind=True)
        self._source = [getattr(function, "__name__", ""), sorted(source_digests(function).values())]
        version = getattr(function, "__globals__", {}).get("__version__")
        self.version = None if version is None else str(version)

    async def answer(self, turn: Turn) -> Run:
        given = len(turn.messages)
        with self._inputs.watching(), capturing() as spans:
            try:
                run = to_run(await call_user(self._function, turn), turn, given)
            except BaseException:
                turn.tools.traced = _said(run_in(spans))
                raise
        return _with_trace(run, run_in(spans))

    def identity(self) -> Any:
        return None if self._inputs.blind else self._source

    def files_read(self) -> dict[str, str]:
        return self._inputs.files()


def to_run(answer: Any, turn: Turn, given: int) -> Run:
    """The run in a reply, a list of messages or a dict in the recorded form. It may repeat the conversation."""
    if isinstance(answer, str):
        return Run(messages=[Message("assistant", answer)], missing=["calls"])
    document = as_json({"messages": answer} if isinstance(answer, list) else answer)
    if not isinstance(document, dict):
        raise InputError(f"The agent returned {type(answer).__name__}. Return a reply, a list of messages or a dict.")
    if "reply" in document and "response" not in document:
        document["response"] = document.pop("reply")
    run = read_plain(document | {"case_id": turn.case_id})
    run.messages = _new(run.messages, turn.messages[:given])
    return run


def _said(traced: Run | None) -> list[Message]:
    return [message for message in traced.messages if message.role == "assistant"] if traced else []


def _with_trace(run: Run, traced: Run | None) -> Run:
    """What it returned is its reply. The spans add the calls that its own account leaves out."""
    if traced is None:
        return run
    run.route, run.usage = run.route or traced.route, run.usage or traced.usage
    run.tool_definitions, run.handoffs = run.tool_definitions or traced.tool_definitions, traced.handoffs
    if traced.calls is not None:
        before = [message for message in _said(traced) if message.calls]
        run.messages = unreported(before, run.messages) + run.messages
        run.missing = [gap for gap in run.missing if gap != "calls"]
    return run


def _new(messages: list[Message], conversation: list[dict[str, Any]]) -> list[Message]:
    """What follows the user turns that were given. Any later user turn is the agent's own, and hides nothing."""
    turns = [index for index, message in enumerate(messages) if message.role == "user"]
    asked = [message["content"] for message in conversation if message["role"] == "user"]
    repeats_all = [messages[index].text for index in turns[: len(asked) - 1]] == asked[:-1] and len(turns) >= len(asked)
    last = turns[len(asked) - 1] if repeats_all else turns[0] if turns else -1
    return [message for message in messages[last + 1 :] if message.role != "system"]
