"""Plays one case to an agent, turn by turn. Whatever goes wrong becomes the run's error, and what was done stays."""

import asyncio
import copy
import os
from datetime import UTC, datetime

from gatewright.agents.base import Agent, Turn
from gatewright.agents.toolbox import Toolbox, describe_error, unreported
from gatewright.agents.users import ScriptedUser, User
from gatewright.endpoints.http import Unreachable
from gatewright.endpoints.secrets import scrub
from gatewright.endpoints.throttling import time_limit
from gatewright.errors import InputError, SetupError
from gatewright.runs import Case, Message, Run, Usage, to_openai
from gatewright.runs.messages import read_messages
from gatewright.runs.run import total_usage

LATEST_VALUE_FIELDS = ("route", "state", "error", "tool_definitions", "agent_version", "trace_id")
"""The fields of a run that hold the value from the last turn that gave one."""


async def play(agent: Agent, case: Case, trial: int, attempt: int, toolbox: Toolbox, timeout: float) -> Run:
    """Make one attempt at a case, and return its run. Only a SetupError or a cancellation is raised."""
    given = read_messages(case.messages or [])
    history, user = _history_and_user(case, given.messages)
    conversation = Conversation(agent, case, trial=trial, attempt=attempt, history=history, toolbox=toolbox)
    run = await conversation.hold(user, timeout)
    if given.suspect:  # A new case like this is refused, but a dataset that was stored earlier may have one.
        run.missing = sorted({*run.missing, "history"})
    return run


class Conversation:
    """One attempt at a case. It gathers the agent's answers and the toolbox's calls into one run."""

    def __init__(
        self, agent: Agent, case: Case, *, trial: int, attempt: int, history: list[Message], toolbox: Toolbox
    ) -> None:
        self._agent = agent
        self._case = case
        self._trial = trial
        self._attempt = attempt
        self._toolbox = toolbox
        self._id = os.urandom(8).hex()
        self._run = Run(
            case_id=case.id,
            trial=trial,
            history=history,
            time=datetime.now(UTC),
            case=case,
            agent_name=agent.name,
            agent_version=agent.version,
        )

    async def hold(self, user: User, timeout: float) -> Run:
        """Let the user and the agent take turns until the user stops, the agent fails or the time is up."""
        run = self._run
        agent_was_reached = True
        try:
            async with time_limit(timeout) as stopwatch:
                await self._take_turns(user)
        except SetupError:
            raise
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if _is_being_cancelled():
                raise
            if isinstance(error, InputError):  # The agent did answer, and what it returned may hide a call.
                run.mark_unread(["answer"])
            agent_was_reached = len(run.messages) > 1 or not isinstance(error, Unreachable)
            run.error = f"No answer within {timeout:g} s." if stopwatch.expired else scrub(describe_error(error))
        finally:
            self._toolbox.closed = True
        if self._agent.writes_unseen and agent_was_reached and self._toolbox.writing_tools:
            self._toolbox.wrote = True
        self._finish(stopwatch.seconds)
        return run

    async def _take_turns(self, user: User) -> None:
        run = self._run
        while run.error is None:
            query = await user.next([*run.history, *run.messages])
            if query is None:
                return
            run.messages.append(Message("user", query))
            self._add_answer(await self._agent.answer(self._turn(query)))

    def _turn(self, query: str) -> Turn:
        return Turn(
            query=query,
            messages=to_openai([*self._run.history, *self._run.messages]),
            case_id=self._case.id,
            trial=self._trial,
            attempt=self._attempt,
            conversation_id=self._id,
            context=copy.deepcopy(self._case.context),
            tool_definitions=copy.deepcopy(self._case.tool_definitions),
            tools=self._toolbox,
        )

    def _add_answer(self, answer: Run) -> None:
        run = self._run
        toolbox_had_calls = self._add_messages(answer.messages)
        gaps = set(answer.missing)
        if toolbox_had_calls or self._toolbox_sees_every_call():
            gaps.discard("calls")
        run.missing = sorted({*run.missing, *gaps})
        run.mark_unread(answer.unread)  # Calls that were seen do not show that nothing hides another.
        run.scores |= answer.scores
        run.metadata |= answer.metadata
        run.handoffs += answer.handoffs
        run.usage = total_usage([run.usage, answer.usage])
        for name in LATEST_VALUE_FIELDS:
            value = getattr(answer, name)
            if value is not None:
                setattr(run, name, value)

    def _add_messages(self, reported: list[Message]) -> bool:
        """Add the toolbox's new calls and what the agent reported. Say whether the toolbox had any calls."""
        toolbox = self._toolbox
        recorded = toolbox.take_messages()
        recorded_tools = _tools_called(recorded)
        _fill_arguments(reported, recorded)
        if toolbox.writing_tools & (_tools_called(reported) - recorded_tools):
            toolbox.wrote = True
        self._run.messages += unreported(recorded, reported) + reported
        return bool(recorded_tools)

    def _toolbox_sees_every_call(self) -> bool:
        return self._agent.calls_through_turn and self._toolbox.has_tools

    def _finish(self, seconds: float) -> None:
        """Add the calls of a turn that broke off, and what is known only at the end."""
        run = self._run
        self._add_messages(self._toolbox.traced)
        steps = [message.calls for message in run.messages if message.calls]
        for step, calls in enumerate(steps, 1):
            for call in calls:
                call.step = step
        if not (steps or self._agent.reports_calls or self._toolbox_sees_every_call()):
            run.missing = sorted({*run.missing, "calls"})  # Seeing no call does not show that there was none.
        run.error = self._toolbox.unanswered or run.error
        run.usage = run.usage or Usage()
        run.usage.latency = run.usage.latency or seconds


def _history_and_user(case: Case, messages: list[Message]) -> tuple[list[Message], User]:
    """Split a case into its frozen history and the user who plays it. Only the last user turn of `messages` is run."""
    if case.turns:
        return messages, ScriptedUser(case.turns)
    last_turn = max((index for index, message in enumerate(messages) if message.role == "user"), default=None)
    if last_turn is None or (case.query and case.query != messages[last_turn].text):
        return messages, ScriptedUser([case.query or ""])
    return messages[:last_turn], ScriptedUser([messages[last_turn].text])


def _fill_arguments(reported: list[Message], recorded: list[Message]) -> None:
    """Give a call that the agent reported only by its result the arguments that the toolbox saw, so it counts once."""
    seen = [call for message in recorded for call in message.calls]
    for call in (call for message in reported for call in message.calls if call.args is None):
        match = next((other for other in seen if (other.name, other.result) == (call.name, call.result)), None)
        if match:
            call.args = match.args
            seen.remove(match)


def _tools_called(messages: list[Message]) -> set[str]:
    return {call.name for message in messages for call in message.calls}


def _is_being_cancelled() -> bool:
    """Say whether the gate is cancelling this task. An agent may also raise CancelledError of its own accord."""
    task = asyncio.current_task()
    return task is not None and task.cancelling() > 0
