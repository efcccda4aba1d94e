"""An agent that is a Python function."""

from gatewright.agents.answers import read_answer
from gatewright.agents.base import Agent, Turn
from gatewright.agents.file_tracker import FileTracker
from gatewright.agents.span_capture import capturing_spans, mark_gates_context, run_from_spans
from gatewright.agents.toolbox import unreported
from gatewright.runs import Json, Message, Run
from gatewright.user_code.event_loop import call_user
from gatewright.user_code.loader import UserFunction, source_digests


class PythonAgent(Agent):
    """Calls a function, sync or async, with each turn, and captures any spans that it starts."""

    reports_calls = True
    calls_through_turn = True
    writes_unseen = False

    def __init__(self, name: str, function: UserFunction, tracker: FileTracker | None = None) -> None:
        """Give the tracker that watched the function's module load. Otherwise a change to it could go unseen."""
        mark_gates_context()
        self.name = name
        self._function = function
        self._tracker = tracker or FileTracker(blind=True)
        self._source = [getattr(function, "__name__", ""), sorted(source_digests(function).values())]
        version = getattr(function, "__globals__", {}).get("__version__")
        self.version = None if version is None else str(version)

    async def answer(self, turn: Turn) -> Run:
        given_count = len(turn.messages)  # The function may append to the list.
        with self._tracker.watching(), capturing_spans() as spans:
            try:
                answer = await call_user(self._function, turn)
                run = read_answer(answer, turn.case_id, turn.messages[:given_count])
            except BaseException:
                turn.tools.traced = _assistant_messages(run_from_spans(spans))
                raise
        if traced := run_from_spans(spans):
            _add_trace(run, traced)
        return run

    def identity(self) -> Json:
        return None if self._tracker.blind else self._source

    def files_read(self) -> dict[str, str]:
        return self._tracker.files_read()


def _assistant_messages(traced: Run | None) -> list[Message]:
    if traced is None:
        return []
    return [message for message in traced.messages if message.role == "assistant"]


def _add_trace(run: Run, traced: Run) -> None:
    """Add the calls and details that the spans show and the function's answer leaves out. Its reply stays."""
    run.route = run.route or traced.route
    run.usage = run.usage or traced.usage
    run.tool_definitions = run.tool_definitions or traced.tool_definitions
    run.handoffs = traced.handoffs
    with_calls = [message for message in _assistant_messages(traced) if message.calls]
    run.messages = unreported(with_calls, run.messages) + run.messages
    if traced.calls is not None and not run.unread:
        run.missing = [gap for gap in run.missing if gap != "calls"]
    run.mark_unread(traced.unread)
