"""Answers one trial's tool calls, from the case's fixtures or the user's own tools, and records them."""

import asyncio
import inspect
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Set
from contextlib import contextmanager
from dataclasses import dataclass, field

import msgspec

from gatewright.errors import ToolError
from gatewright.runs import Call, Fixture, Json, JsonObject, Message, ToolAnswer, digest
from gatewright.runs.json_values import as_json, matches
from gatewright.runs.messages import record_result
from gatewright.user_code import event_loop
from gatewright.user_code.loader import UserFunction

SHADOW_RESULT = {"status": "accepted", "shadow": True}
"""What a write returns in shadow mode."""
MAX_CALLS = 1000


@dataclass
class RealTools:
    """The user's real tools. One that the contract does not list as read-only is taken to write."""

    functions: Mapping[str, UserFunction] = field(default_factory=dict)
    read_only: frozenset[str] = frozenset()
    writing: Set[str] = frozenset()
    """The tools that the contract lists as writing."""
    shadow: bool = False
    """Whether writes are only recorded, and not carried out."""


class Toolbox:
    """The tools of one attempt, and the record of its calls. An agent may use it from several threads."""

    def __init__(self, tools: RealTools, fixtures: list[Fixture] | None, environment: object = None) -> None:
        self._tools = tools
        self._fixtures = fixtures
        self._environment = environment
        self._fixture_uses: Counter[int] = Counter()
        self._lock = threading.Lock()
        self._messages: list[Message] = []
        self._running_calls = 0
        self._total_calls = 0
        self._pending_text = ""
        """What the agent said with the calls that it is about to make."""
        self.has_tools = fixtures is not None or bool(tools.functions)
        """Whether the case has fixtures or the project has real tools."""
        self.writing_tools = tools.writing
        self.wrote = False
        """Whether a real system may have been changed."""
        self.unanswered: str | None = None
        """The error for the first call that nothing could answer."""
        self.traced: list[Message] = []
        """The messages that spans show of a turn that broke off."""
        self.closed = False
        """Whether the attempt has ended, so that further calls are refused."""

    def add_messages(self, messages: list[Message], *, before_calls: bool) -> None:
        """Record what the agent said, and calls that were run elsewhere. Its last words may go with the next calls."""
        if before_calls and messages and not messages[-1].calls:
            self._pending_text = messages.pop().text
        self._messages += messages

    def take_messages(self) -> list[Message]:
        """Remove and return the record, a message for each step. They are copies: a late tool cannot change them."""
        with self._lock:
            copies = [_copy_message(message) for message in self._messages]
            self._messages = []
            self._running_calls = 0
            return copies

    def call(self, name: str, args: Json) -> Json:
        """Answer a call and record it, whether it succeeds or fails."""
        with self._recording(name, args) as call:
            result = self._choose_answer(call)()
            if inspect.iscoroutine(result):
                result = event_loop.run(result)
            record_result(call, as_json(result))
            return result

    async def acall(self, name: str, args: Json) -> Json:
        """Answer and record a call as `call` does, without blocking the event loop."""
        with self._recording(name, args) as call:
            await asyncio.sleep(0)  # Lets calls that were gathered all start before one ends.
            answer = self._choose_answer(call)
            result = await event_loop.call_user(answer) if isinstance(answer, _RealCall) else answer()
            record_result(call, as_json(result))
            return result

    @contextmanager
    def _recording(self, name: str, args: Json) -> Iterator[Call]:
        """Record a call as it starts, and any error that it ends in. Calls that overlap share a message."""
        call = Call(name, as_json(args))
        with self._lock:
            if self.closed or self._total_calls >= MAX_CALLS:
                raise RuntimeError(f"The trial has ended, or has made {MAX_CALLS} tool calls.")
            if not self._running_calls:
                self._messages.append(Message("assistant", self._pending_text))
            self._messages[-1].calls.append(call)
            self._running_calls += 1
            self._total_calls += 1
            self._pending_text = ""
        try:
            yield call
        except Exception as error:
            call.ok = False
            call.error = describe_tool_error(error)
            raise
        finally:
            with self._lock:
                self._running_calls = max(0, self._running_calls - 1)

    def _choose_answer(self, call: Call) -> Callable[[], Json]:
        """Return the function that gives the call's result: from a fixture, from shadow mode or from a real tool."""
        if answer := self._fixture_answer(call):
            return lambda: _play_fixture(answer, call.name)
        function = self._tools.functions.get(call.name)
        writes = call.name not in self._tools.read_only
        if writes and self._tools.shadow:
            return lambda: dict(SHADOW_RESULT)
        if function is None or (writes and self._fixtures):
            fixture = f'{{"tool": "{call.name}", "result": …}}'
            self.unanswered = self.unanswered or f"Nothing answers {call.name}. Add a fixture to the case: {fixture}"
            raise ToolError(self.unanswered)
        if not isinstance(call.args, dict):
            raise ToolError("The arguments are not a JSON object.")
        self.wrote |= writes
        return _RealCall(function, as_json(call.args), self._environment)

    def _fixture_answer(self, call: Call) -> ToolAnswer | None:
        """Return the next answer of the fixture that lists the most matching arguments. One with none is a default."""
        fitting = [fixture for fixture in self._fixtures or () if _fits(fixture, call)]
        if not fitting:
            return None
        fixture = max(fitting, key=lambda fixture: len(fixture.args))
        if not fixture.sequence:
            return fixture
        with self._lock:
            position = self._fixture_uses[id(fixture)]
            self._fixture_uses[id(fixture)] += 1
        return fixture.sequence[min(position, len(fixture.sequence) - 1)]


@dataclass
class _RealCall:
    """A call to a user's real tool, ready to be made."""

    function: UserFunction
    args: JsonObject
    environment: object

    def __call__(self) -> Json:
        """Call the tool. One with an `env` parameter gets what the trial's set-up hook returned."""
        if "env" in inspect.signature(self.function).parameters:
            return self.function(**self.args | {"env": self.environment})
        return self.function(**self.args)


def describe_error(error: BaseException) -> str:
    """Write an exception's type and text for a run's record, which is redacted before it is shown."""
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def describe_tool_error(error: Exception) -> str:
    """Write a tool's failure as the agent is told it. A ToolError's own text is enough."""
    return str(error) if isinstance(error, ToolError) else describe_error(error)


def unreported(seen: list[Message], reported: list[Message]) -> list[Message]:
    """Take the calls that `reported` holds out of the `seen` messages, and return the messages that remain."""
    unmatched = Counter((call.name, digest(call.args)) for message in reported for call in message.calls)
    if not unmatched:
        return seen
    for message in seen:
        kept = []
        for call in message.calls:
            key = call.name, digest(call.args)
            if unmatched[key]:
                unmatched[key] -= 1
            else:
                kept.append(call)
        message.calls = kept
    return [message for message in seen if message.calls]


def _copy_message(message: Message) -> Message:
    return Message(message.role, message.text, [msgspec.structs.replace(call) for call in message.calls])


def _fits(fixture: Fixture, call: Call) -> bool:
    return fixture.tool == call.name and (not fixture.args or matches(fixture.args, call.args))


def _play_fixture(answer: ToolAnswer, tool: str) -> Json:
    if answer.timeout:
        raise TimeoutError(f"{tool} timed out.")
    if answer.error is not None:
        raise ToolError(answer.error)
    return None if answer.result is msgspec.UNSET else as_json(answer.result)
