"""Finds the calls that show only in a later prompt, as happens when their own spans are lost."""

from itertools import zip_longest

from gatewright.runs import Call, Message
from gatewright.traces.assembly.calls import TimedMessage, fuller_arguments, pop_matching
from gatewright.traces.assembly.messages import SpanMessages
from gatewright.traces.assembly.opening import Opening, unread_in_last_turn
from gatewright.traces.assembly.turn_spans import TurnSpans
from gatewright.traces.spans import Activity

NAMELESS_RESULT = "a result whose call is not recorded"


def add_retold_calls(timeline: list[TimedMessage], turn: TurnSpans, opening: Opening) -> None:
    """Add each call of this turn that a prompt or the agent's output retells, and that no other span has."""
    if not turn.models:
        return
    first = turn.input_of(turn.models[0])
    earlier = [call for message in opening.history for call in message.calls]
    if first.last_turn().user:
        earlier += first.orphans
    earlier_ids = {call.id for call in earlier if call.id}
    for model in _with_fullest_prompts(turn.models):
        prompt = turn.input_of(model)
        if prompt.unread:
            turn.unread += unread_in_last_turn(prompt, model)
        results = [] if prompt is first and earlier else [c for c in prompt.orphans if c.id not in earlier_ids]
        _add_unknown(timeline, _since_query(prompt, opening.query), results, model.span.start, turn)
    for agent in turn.agents[:1]:
        if agent.outputs and agent.span.id not in turn.spanning_ids:
            _add_unknown(timeline, turn.said_by(agent), [], turn.models[-1].span.start, turn)


def _with_fullest_prompts(models: list[Activity]) -> list[Activity]:
    """Return the model calls whose prompt the next one does not repeat. Prompts are long, so few are decoded."""
    return [
        model
        for model, following in zip_longest(models, models[1:])
        if model.inputs and not (following and _goes_on_from(following.inputs, model.inputs))
    ]


def _goes_on_from(later: object, earlier: object) -> bool:
    if isinstance(later, str) and isinstance(earlier, str):
        return later.startswith(earlier[:-1])  # The last character closes the list of messages.
    return isinstance(later, list) and isinstance(earlier, list) and later[: len(earlier)] == earlier


def _since_query(prompt: SpanMessages, query: str | None) -> list[Message]:
    """Return the messages after the user's query. A framework may have added user messages of its own since."""
    messages = prompt.messages
    for index in reversed(range(len(messages))):
        if messages[index].role == "user" and messages[index].text == query:
            return messages[index + 1 :]
    return prompt.last_turn().after


def _add_unknown(
    timeline: list[TimedMessage], retold: list[Message], results: list[Call], time: int, turn: TurnSpans
) -> None:
    """Add the retold calls and lone results that the timeline lacks, before `time` and in the order of the telling."""
    steps = [message.calls for message in retold if message.calls]
    if not steps and not results:
        return
    told = {id(call) for step in steps for call in step}
    steps += [[result] for result in results if id(result) not in told]
    places = {id(call): timed for timed in timeline for call in timed[1].calls}
    known = _pair_with_known([call for step in steps for call in step], timeline)
    for step in reversed(steps):
        place = next((places[id(known[id(call)])] for call in step if id(call) in known), None)
        new = [call for call in step if id(call) not in known]
        if any(not call.name for call in new):
            turn.unread.append(NAMELESS_RESULT)
            new = [call for call in new if call.name]
        if place:
            time = min(time, place[0])
            place[1].calls += new
        elif new:
            time -= 1
            timeline.append((time, Message("assistant", calls=new)))


def _pair_with_known(retold: list[Call], timeline: list[TimedMessage]) -> dict[int, Call]:
    """Return the known call for each retold one that has one, by the retold call's identity."""
    unmatched = [call for _, message in timeline for call in message.calls]
    known = {}
    for call in retold:
        if call.id and (same := pop_matching(unmatched, call.id, None, None)):
            known[id(call)] = same
            same.args = fuller_arguments(same.args, call.args)
    for call in retold:  # Some frameworks drop a call's id from a prompt, or give it a new one.
        if id(call) in known:
            continue
        same = next((other for other in known.values() if call.id and other.id == call.id), None)
        if (same and call.name in ("", same.name) and call.args in (None, same.args)) or (
            call.name and (same := pop_matching(unmatched, None, call.name, call.args))
        ):
            known[id(call)] = same
        elif not call.name and (same := next((c for c in unmatched if not (c.id and call.id)), None)):
            known[id(call)] = same
            unmatched.remove(same)
    return known
