"""Plays one case to an agent, turn by turn. Whatever goes wrong becomes the run's error, and what was done stays."""

import asyncio
import copy
import os
from datetime import UTC, datetime

from gatewright.agents.base import Agent, Turn
from gatewright.agents.toolbox import Toolbox, describe, unreported
from gatewright.endpoints.http import Unreachable
from gatewright.endpoints.secrets import scrub
from gatewright.endpoints.throttling import time_limit
from gatewright.errors import SetupError
from gatewright.runs import Case, Message, Run, Usage, parse_messages, to_openai
from gatewright.runs.run import total_usage


async def play(agent: Agent, case: Case, trial: int, attempt: int, toolbox: Toolbox, timeout: float) -> Run:
    history, queries = _script(case)
    run = Run(case_id=case.id, trial=trial, history=history, time=datetime.now(UTC), case=case)
    run.agent_name, run.agent_version = agent.name, agent.version
    conversation, reached = os.urandom(8).hex(), True
    try:
        async with time_limit(timeout) as stopwatch:
            for query in queries:
                run.messages.append(Message("user", query))
                given = copy.deepcopy(case.context), copy.deepcopy(case.tool_definitions)
                turn = Turn(
                    query, to_openai([*history, *run.messages]), case.id, trial, attempt, conversation, *given, toolbox
                )
                _add(run, await agent.answer(turn), toolbox, agent.calls_through_turn)
                if run.error is not None:
                    break
    except SetupError:
        raise
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        if (task := asyncio.current_task()) and task.cancelling():
            raise
        reached = len(run.messages) > 1 or not isinstance(error, Unreachable)
        run.error = f"No answer within {timeout:g} s." if stopwatch.expired else scrub(describe(error))
    finally:
        toolbox.closed = True
    toolbox.wrote |= agent.writes_unseen and reached and bool(toolbox.writing)
    _join(run, toolbox, toolbox.traced)
    run.error = toolbox.unanswered or run.error
    run.usage = run.usage or Usage()
    run.usage.latency = run.usage.latency or stopwatch.seconds
    for step, message in enumerate((message for message in run.messages if message.calls), 1):
        for call in message.calls:
            call.step = step
    return run


def _script(case: Case) -> tuple[list[Message], list[str]]:
    """The frozen history, and the user turns to play. Of `messages`, only the last user turn is run."""
    history = parse_messages(case.messages or [])
    if case.turns:
        return history, case.turns
    last = max((index for index, message in enumerate(history) if message.role == "user"), default=None)
    if last is None or (case.query and case.query != history[last].text):
        return history, [case.query or ""]
    return history[:last], [history[last].text]


def _add(run: Run, answer: Run, toolbox: Toolbox, uses_toolbox: bool) -> None:
    made = _join(run, toolbox, answer.messages)
    seen = (toolbox.supplied and uses_toolbox) or made
    run.missing = sorted({*run.missing, *(gap for gap in answer.missing if not (gap == "calls" and seen))})
    run.scores |= answer.scores
    run.metadata |= answer.metadata
    run.handoffs += answer.handoffs
    run.usage = total_usage([run.usage, answer.usage])
    for name in ("route", "state", "error", "tool_definitions", "agent_version", "trace_id"):
        if (value := getattr(answer, name)) is not None:
            setattr(run, name, value)


def _join(run: Run, toolbox: Toolbox, reported: list[Message]) -> bool:
    """Add the toolbox's calls and those that the agent ran by itself. Says whether there were any of the first."""
    made = toolbox.take()
    through_toolbox = {call.name for message in made for call in message.calls}
    own = {call.name for message in reported for call in message.calls} - through_toolbox
    toolbox.wrote |= bool(toolbox.writing & own)
    run.messages += unreported(made, reported) + reported
    return bool(through_toolbox)
