"""Works out what a turn's spans do not show. Calls count as complete only where something shows that they are."""

from gatewright.runs import Call, Run
from gatewright.runs.run import Gap
from gatewright.traces.assembly.handoffs import tool_calls
from gatewright.traces.assembly.opening import Opening
from gatewright.traces.assembly.turn_spans import END_OF_TIME, TurnSpans
from gatewright.traces.conventions.unknown import MCP_REQUEST, content_keys, tool_named_by
from gatewright.traces.spans import Activity

FINISH_KEYS = ("gen_ai.response.finish_reasons", "llm.finish_reason", "ai.response.finishReason")
PLAIN_ENDINGS = {"stop", "end_turn", "stop_sequence"}
"""The reasons that a model gives for ending an answer in which it asks for no tool."""


def mark_gaps(run: Run, turn: TurnSpans, opening: Opening, *, has_reply: bool) -> None:
    """Fill in a run's `unread` and `missing`."""
    has_query = run.query is not None
    has_end = bool(turn.agents or _has_root(turn) or (has_reply and not tool_calls(run.messages[-1])))
    run.unread = _unread(run, turn, has_content=has_query or has_reply)
    gaps: dict[Gap, bool] = {
        "query": not has_query,
        "reply": not has_reply,
        "calls": bool(run.unread) or not _shows_every_call(run, turn, has_end=has_end),
        "history": not opening.is_history_whole,
        "end": not has_end,
    }
    run.missing = [gap for gap, is_absent in gaps.items() if is_absent]


def _has_root(turn: TurnSpans) -> bool:
    return any(activity.span.entry or not activity.span.parent for activity in turn.activities)


def _unread(run: Run, turn: TurnSpans, *, has_content: bool) -> list[str]:
    """Name the spans, keys and parts of messages that were not understood."""
    names = [*turn.unread]
    speakers = turn.models
    if not speakers or not all(model.outputs for model in speakers):
        speakers = turn.models + turn.agents
    for activity in speakers:
        if activity.outputs:
            names += turn.output_of(activity).unread
        elif activity.kind == "model" or not has_content:
            names += content_keys(activity)
    for tool in turn.tools:
        if tool.args is None and any(call.name == tool.name and call.args is None for call in _calls(run)):
            names += content_keys(tool)
    for activity in turn.activities:
        if MCP_REQUEST in activity.unread and activity.span.id in turn.in_tool_ids:
            continue  # It only carries the call of the tool that it is part of.
        if activity.unread and not _only_mentions_a_call(activity, run):
            names += activity.unread
    return list(dict.fromkeys(names))


def _calls(run: Run) -> list[Call]:
    return [call for message in run.messages for call in message.calls]


def _only_mentions_a_call(activity: Activity, run: Run) -> bool:
    """Say whether a span is about a tool whose call is known, as one for its approval or its transport is."""
    name = tool_named_by(activity)
    attributes = activity.span.attributes
    return all(key in attributes for key in activity.unread) and any(call.name == name for call in _calls(run))


def _shows_every_call(run: Run, turn: TurnSpans, *, has_end: bool) -> bool:
    """Say whether the models' outputs, or else the tools' spans, can be trusted to hold all the calls."""
    if turn.has_lost_work and has_end:
        return False
    not_whole = [model for model in turn.models if not _is_whole(model, turn)]
    unclear = [model for model in not_whole if not model.span.error or turn.output_of(model).is_cut]
    if not unclear and len(not_whole) < len(turn.models):
        return True
    # An agent's output may be only its reply, so from here the calls rest on every tool's span having arrived whole.
    if (turn.has_lost_links and has_end) or any(activity.span.dropped for activity in turn.activities if activity.kind):
        return False
    if turn.tools:
        return all(_has_stand_in(model, turn) for model in unclear)
    outputs = [turn.output_of(activity) for activity in turn.models or turn.agents if activity.outputs]
    if not outputs:
        return run.error is not None
    return not turn.models and any(o.messages for o in outputs) and not any(o.is_cut for o in outputs)


def _is_whole(activity: Activity, turn: TurnSpans) -> bool:
    """Say whether an output was recorded in full. One that is spread over attributes or events may have lost some."""
    if not activity.outputs or (activity.span.dropped and not isinstance(activity.outputs, str)):
        return False
    output = turn.output_of(activity)
    return bool(output.messages) and not output.is_cut


def _has_stand_in(model: Activity, turn: TurnSpans) -> bool:
    """Say whether something else shows what a model asked for, when its output does not."""
    is_inner = model.span.id in turn.in_tool_ids
    peers = (other for other in turn.models if is_inner or other.span.id not in turn.in_tool_ids)
    following = next((other for other in peers if other is not model and other.span.start >= model.span.end), None)
    until = following.span.start if following else END_OF_TIME
    if _ended_plainly(model) or any(model.span.start <= tool.span.start <= until for tool in turn.tools):
        return True
    if following:
        prompt = turn.input_of(following)
        return bool(prompt.last_turn().after) and not prompt.is_cut
    return any(agent.reply or _is_whole(agent, turn) for agent in turn.agents)


def _ended_plainly(model: Activity) -> bool:
    reasons = next(filter(None, map(model.span.attributes.get, FINISH_KEYS)), "")
    return str(reasons).strip("[]()'\", ").lower() in PLAIN_ENDINGS
