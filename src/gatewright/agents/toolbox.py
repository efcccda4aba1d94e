"""Answers one trial's tool calls, from the case's fixtures or the user's own tools, and records them."""

import asyncio
import inspect
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import msgspec

from gatewright.errors import ToolError
from gatewright.runs import Call, Fixture, Message, ToolAnswer, digest
from gatewright.runs.json_values import as_json, matches
from gatewright.runs.messages import record_result
from gatewright.user_code.event_loop import call_user, run

SHADOWED = {"status": "accepted", "shadow": True}
MAX_CALLS = 1000


@dataclass
class RealTools:
    """The user's real tools. One that the contract does not list as read-only is taken to write."""

    functions: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    read_only: frozenset[str] = frozenset()
    writing: frozenset[str] = frozenset()
    shadow: bool = False
    """Writes are recorded, and not carried out."""


class Toolbox:
    def __init__(self, tools: RealTools, fixtures: list[Fixture] | None, environment: Any = None) -> None:
        self._tools, self._fixtures, self._environment = tools, fixtures, environment
        self._used: Counter[int] = Counter()
        self._lock = threading.Lock()
        self._messages: list[Message] = []
        self._running = self._count = 0
        self._text = ""
        self.supplied = fixtures is not None or bool(tools.functions)
        self.writing = tools.writing
        self.wrote = False
        """A real system may have been changed."""
        self.unanswered: str | None = None
        self.traced: list[Message] = []
        """What the spans of a turn that broke off show."""
        self.closed = False

    def add(self, messages: list[Message], *, before_calls: bool) -> None:
        """Record what the agent said, and calls that were run elsewhere. Its last words may go with the next calls."""
        if before_calls and messages and not messages[-1].calls:
            self._text = messages.pop().text
        self._messages += messages

    def take(self) -> list[Message]:
        """The calls since the last time, a message for each step. They are copies: a late tool cannot change them."""
        with self._lock:
            messages, self._messages, self._running = self._messages, [], 0
            return [Message(m.role, m.text, [msgspec.structs.replace(c) for c in m.calls]) for m in messages]

    def call(self, name: str, args: Any) -> Any:
        with self._recording(name, args) as call:
            result = self._answerer(call)()
            return _recorded(call, run(result) if inspect.iscoroutine(result) else result)

    async def acall(self, name: str, args: Any) -> Any:
        with self._recording(name, args) as call:
            await asyncio.sleep(0)  # Lets calls that were gathered all start before one ends.
            answerer = self._answerer(call)
            return _recorded(call, await call_user(answerer) if isinstance(answerer, _Real) else answerer())

    @contextmanager
    def _recording(self, name: str, args: Any) -> Iterator[Call]:
        call = Call(name, as_json(args))
        with self._lock:
            if self.closed or self._count >= MAX_CALLS:
                raise RuntimeError(f"The trial has ended, or has made {MAX_CALLS} tool calls.")
            if not self._running:
                self._messages.append(Message("assistant", self._text))
            self._messages[-1].calls.append(call)
            self._running, self._count, self._text = self._running + 1, self._count + 1, ""
        try:
            yield call
        except Exception as error:
            call.ok, call.error = False, tool_error(error)
            raise
        finally:
            with self._lock:
                self._running = max(0, self._running - 1)

    def _answerer(self, call: Call) -> Callable[[], Any]:
        if answer := self._scripted(call):
            return lambda: _play(answer, call.name)
        function = self._tools.functions.get(call.name)
        writes = call.name not in self._tools.read_only
        if writes and self._tools.shadow:
            return lambda: dict(SHADOWED)
        if function is None or (writes and self._fixtures):
            fixture = f'{{"tool": "{call.name}", "result": …}}'
            self.unanswered = self.unanswered or f"Nothing answers {call.name}. Add a fixture to the case: {fixture}"
            raise ToolError(self.unanswered)
        if not isinstance(call.args, dict):
            raise ToolError("The arguments are not a JSON object.")
        self.wrote |= writes
        return _Real(function, as_json(call.args), self._environment)

    def _scripted(self, call: Call) -> ToolAnswer | None:
        """The fixture that lists the most matching arguments, and so last of all the tool's default."""
        fitting = [
            f for f in self._fixtures or () if f.tool == call.name and (not f.args or matches(f.args, call.args))
        ]
        if not fitting:
            return None
        fixture = max(fitting, key=lambda fixture: len(fixture.args))
        with self._lock:
            self._used[id(fixture)] += 1
            return fixture.sequence[: self._used[id(fixture)]][-1] if fixture.sequence else fixture


@dataclass
class _Real:
    function: Callable[..., Any]
    args: dict[str, Any]
    environment: Any

    def __call__(self) -> Any:
        """A tool with an `env` parameter gets what the trial's set-up hook returned."""
        wants = "env" in inspect.signature(self.function).parameters
        return self.function(**self.args | ({"env": self.environment} if wants else {}))


def describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {error}".removesuffix(": ")


def tool_error(error: Exception) -> str:
    return str(error) if isinstance(error, ToolError) else describe(error)


def _play(answer: ToolAnswer, tool: str) -> Any:
    if answer.timeout:
        raise TimeoutError(f"{tool} timed out.")
    if answer.error is not None:
        raise ToolError(answer.error)
    return None if answer.result is msgspec.UNSET else as_json(answer.result)


def _recorded(call: Call, result: Any) -> Any:
    record_result(call, as_json(result))
    return result


def unreported(made: list[Message], reported: list[Message]) -> list[Message]:
    """The calls that were seen, and that another account of the turn leaves out."""
    shown = Counter((call.name, digest(call.args)) for message in reported for call in message.calls)
    if not shown:
        return made
    for message in made:
        kept = []
        for call in message.calls:
            key = call.name, digest(call.args)
            shown[key] -= 1
            if shown[key] < 0:
                kept.append(call)
        message.calls = kept
    return [message for message in made if message.calls]
