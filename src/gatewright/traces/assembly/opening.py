"""Finds how a turn began: what the user said, and the conversation before it."""

import functools
from typing import NamedTuple

from gatewright.runs import Message, parse_result
from gatewright.runs.json_values import as_text
from gatewright.traces.assembly.messages import SpanMessages
from gatewright.traces.assembly.metadata import is_response_id
from gatewright.traces.assembly.turn_spans import END_OF_TIME, TurnSpans
from gatewright.traces.conventions.exports import query_in
from gatewright.traces.spans import Activity, is_scrubbed

TEMPLATE_INPUTS = ("llm.prompt_template.variables", "input.value", "export.input", "traceloop.entity.input")
"""The attributes that may hold the user's words before a template wraps them."""


class Opening(NamedTuple):
    """How things stood when a trace began."""

    history: list[Message]
    query: str | None
    earlier_calls: list[Message]
    """The messages with calls that this turn had made in earlier traces."""
    is_history_whole: bool


def read_opening(turn: TurnSpans, first_model: Activity | None) -> Opening:
    """Read the opening from the first model call's input, or else from an agent's span."""
    first_models = [first_model] if first_model else []
    agents = _opening_agents(turn, first_models)
    history: list[Message] = []
    prompt = None
    earlier_calls = []
    is_history_whole = first_model is None or _was_given_the_history(first_model)
    for activity in (*first_models, *agents):
        given = turn.input_of(activity)
        before, user, after = given.last_turn()
        if user is None and activity.kind == "agent" and not activity.query:
            before, user, _ = turn.output_of(activity).last_turn()
        if given.unread:
            in_last_turn = unread_in_last_turn(given, activity)
            turn.unread += in_last_turn
            if before or in_last_turn != given.unread:
                is_history_whole = False
        if user and user.text:
            history = list(before)
            prompt = user.text
            earlier_calls = [message for message in after if message.calls]
            break
    query = _users_words(turn, agents, prompt) or prompt
    instructions = next((a.instructions for a in (*first_models, *turn.agents) if a.instructions), None)
    if instructions and all(message.role != "system" for message in history):
        history.insert(0, Message("system", _instructions_text(as_text(instructions))))
    return Opening(history, None if is_scrubbed(query) else query, earlier_calls, is_history_whole)


def _was_given_the_history(model: Activity) -> bool:
    """Say whether a model call's span can hold the earlier turns: they were not dropped, nor kept by the service."""
    return not (is_response_id(model.conversation) or (model.span.dropped and not model.inputs))


def unread_in_last_turn(given: SpanMessages, activity: Activity) -> list[str]:
    """Return what was not understood in a prompt, less what lies in its earlier turns."""
    if not given.unread:
        return []
    items = parse_result(activity.inputs)
    if isinstance(items, dict):
        items = items.get("messages")
    if not isinstance(items, list):
        return given.unread
    for index in reversed(range(len(items))):
        if any(message.role == "user" for message in SpanMessages([items[index]], "system").messages):
            return SpanMessages(items[index:], "user").unread
    return given.unread


def _opening_agents(turn: TurnSpans, first_models: list[Activity]) -> list[Activity]:
    """Return the agents that may have been given the user's words. An inner step after a model call is given others."""
    first_start = first_models[0].span.start if first_models else END_OF_TIME
    return turn.agents[:1] + [agent for agent in turn.agents[1:] if agent.span.start <= first_start]


def _users_words(turn: TurnSpans, agents: list[Activity], prompt: str | None) -> str | None:
    """Return the user's words as the application received them, since it may wrap them in a template for the model."""
    for agent in agents:
        if agent.query:
            return agent.query
        if prompt and agent.inputs:
            if turn.models and agent.inputs == turn.models[0].inputs:
                return prompt
            # Text with no role of its own may be a dump of the framework's objects, so it counts only if it was used.
            user = SpanMessages(agent.inputs, "system").last_turn().user
            if user and user.text:
                return user.text
            user = turn.input_of(agent).last_turn().user
            if user and user.text and user.text in prompt:
                return user.text
    return _template_input(turn, prompt) if prompt else None


def _template_input(turn: TurnSpans, prompt: str) -> str | None:
    """Return the input of a step up to the first model call, if the prompt was made by wrapping it."""
    for activity in turn.activities:
        attributes = activity.span.attributes
        for key in TEMPLATE_INPUTS:
            if key in attributes and (words := query_in(attributes[key])) and words in prompt:
                return words
        if activity.kind == "model":
            break
    return None


@functools.lru_cache(maxsize=64)
def _instructions_text(value: str) -> str:
    parsed = parse_result(value)
    parts = parsed if isinstance(parsed, list) else [parsed]
    return "\n".join(as_text(p.get("content", p.get("text", p)) if isinstance(p, dict) else p) for p in parts)
