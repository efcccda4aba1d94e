"""Finds the calls that show only in a later prompt, as happens when their own spans are lost."""

from itertools import zip_longest

from gatewright.runs import Call, Message
from gatewright.traces.assembly.arguments import conflict, fuller_arguments
from gatewright.traces.assembly.calls import TimedMessage, may_be_named, pop_matching
from gatewright.traces.assembly.messages import SpanMessages
from gatewright.traces.assembly.opening import Opening, unread_in_last_turn
from gatewright.traces.assembly.skim import tells_only_of
from gatewright.traces.assembly.turn_spans import TurnSpans
from gatewright.traces.spans import Activity

NAMELESS_RESULT = "a result whose call is not recorded"


def add_retold_calls(timeline: list[TimedMessage], turn: TurnSpans, opening: Opening) -> None:
    """Add each call of this turn that a prompt or the agent's output retells, and that no other span has."""
    earlier = [call for message in opening.history for call in message.calls]
    whole_ids = {call.id for _, said in timeline for call in said.calls if call.id and _has_arguments(call)}
    whole_ids |= {call.id for call in earlier if call.id}
    for model in _with_fullest_prompts(turn.models):
        if not tells_only_of(model.inputs, whole_ids):
            prompt = turn.input_of(model)
            turn.unread += unread_in_last_turn(prompt, model)
            results = _new_results(prompt, earlier, turn)
            _add_unknown(timeline, _since_query(prompt, opening.query), results, model.span.start, turn)
    for agent in turn.agents[:1]:
        if agent.outputs and agent.span.id not in turn.spanning_ids and not tells_only_of(agent.outputs, whole_ids):
            results = _new_results(turn.output_of(agent), earlier, turn)
            if turn.models:
                _add_unknown(timeline, turn.said_by(agent), results, turn.models[-1].span.start, turn)
            else:  # The timeline was made of this output.
                _add_unknown(timeline, [], results, agent.span.start, turn)


def _has_arguments(call: Call) -> bool:
    return isinstance(call.args, dict) and bool(call.args)


def _new_results(told: SpanMessages, earlier: list[Call], turn: TurnSpans) -> list[Call]:
    """Return the results that come with no call, less those of earlier turns. A trimmed history may open with one."""
    if not told.orphans:
        return []
    for first in (*turn.models[:1], *turn.agents[:1]):
        if turn.input_of(first).last_turn().user:
            earlier = earlier + turn.input_of(first).orphans
    known = {(call.id, name) for call in earlier for name in (call.name, "")}
    return [result for result in told.orphans if (result.id, result.name) not in known]


def _with_fullest_prompts(models: list[Activity]) -> list[Activity]:
    """Return the model calls whose prompt the next one does not repeat."""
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
    calls = [call for step in steps for call in step]
    unmatched = [call for _, message in timeline for call in message.calls]
    results = _without_known_calls(results, calls, unmatched)
    known = _pair_with_known(calls, unmatched)
    for result in results:
        if _take_call_of(result, unmatched):
            continue
        if result.name:
            steps.append([result])
        else:
            turn.unread.append(NAMELESS_RESULT)
    if len(known) == sum(map(len, steps)):
        return
    places = {id(call): timed for timed in timeline for call in timed[1].calls}
    for step in reversed(steps):
        new = [call for call in step if id(call) not in known]
        if place := next((places[id(known[id(call)])] for call in step if id(call) in known), None):
            time = min(time, place[0])
            place[1].calls += new
        else:
            time -= 1
            timeline.append((time, Message("assistant", calls=new)))


def _without_known_calls(results: list[Call], retold: list[Call], known: list[Call]) -> list[Call]:
    """Leave out the results whose call has their id, or is retold under another id and so seems unanswered."""
    unanswered = [call for call in retold if call.ok is None]
    lone = []
    for result in results:
        same = next((call for call in unanswered if result.name in ("", call.name)), None)
        if same:
            unanswered.remove(same)
        elif not any(call.id and call.id == result.id and may_be_named(call, result.name) for call in known):
            lone.append(result)
    return lone


def _take_call_of(result: Call, unmatched: list[Call]) -> bool:
    """Take out a call that a result may answer where one of the two has no id. Say whether there was one."""
    for index, call in enumerate(unmatched):
        if result.name in ("", call.name) and not (call.id and result.id):
            del unmatched[index]
            return True
    return False


def _pair_with_known(retold: list[Call], unmatched: list[Call]) -> dict[int, Call]:
    """Take the known call for each retold one out of `unmatched`. Return them by the retold call's identity."""
    known: dict[int, Call] = {}

    def pair(call: Call, same: Call | None) -> None:
        if same and conflict(same.args, call.args):
            unmatched.append(same)
        elif same:
            known[id(call)] = same
            same.args = fuller_arguments(same.args, call.args)

    for call in retold:
        if call.id and any(other.id == call.id for other in unmatched):
            pair(call, pop_matching(unmatched, call.id, call.name, call.args))
    for call in retold:  # Some frameworks drop a call's id from a prompt, or give it a new one.
        if id(call) not in known:
            pair(call, pop_matching(unmatched, None, call.name, call.args))
    return known
