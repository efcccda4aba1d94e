"""Turns the activities of one user turn into a run. What is absent or cut off is marked so, and never guessed."""

from operator import itemgetter

from gatewright.runs import Call, Message, Run
from gatewright.runs.json_values import as_text
from gatewright.traces.assembly.calls import (
    TimedMessage,
    failure_of,
    join_results,
    join_tools,
    lacks_result,
    number_steps,
)
from gatewright.traces.assembly.gaps import mark_gaps
from gatewright.traces.assembly.handoffs import mark_handoffs, tool_calls
from gatewright.traces.assembly.metadata import add_metadata
from gatewright.traces.assembly.opening import Opening, read_opening
from gatewright.traces.assembly.prompts import add_retold_calls
from gatewright.traces.assembly.turn_spans import END_OF_TIME, TurnSpans
from gatewright.traces.spans import Activity, is_scrubbed


def read_turn(turn: TurnSpans) -> Run:
    own_models = turn.own_models()
    opening = read_opening(turn, own_models[0] if own_models else None)
    run = Run(trace_id=turn.activities[0].span.trace_id, history=opening.history)
    timeline = _timeline(turn, opening)
    _complete_calls(turn, [call for _, message in timeline for call in message.calls])
    mark_handoffs(run, timeline, turn)
    run.messages = [message for _, message in timeline]
    if opening.query:
        run.messages.insert(0, Message("user", opening.query))
    _take_out_final_answer(run)
    number_steps(run.messages)
    run.error = _error(turn, own_models)
    has_reply = _add_reply(run, turn) or _ends_on_a_whole_call(run, turn, own_models)
    mark_gaps(run, turn, opening, has_reply=has_reply and not is_scrubbed(run.reply))
    add_metadata(run, turn.activities, [a for a in turn.with_tokens if a.span.id not in turn.subtotal_ids])
    return run


def _timeline(turn: TurnSpans, opening: Opening) -> list[TimedMessage]:
    """Return all that the agent said and called, in order of time."""
    timeline: list[TimedMessage] = [(0, message) for message in opening.earlier_calls]
    for model in turn.models:
        if message := _model_message(turn, model):
            timeline.append((model.span.start, message))
    if not timeline:
        timeline = _timeline_from_agent(turn)
    join_tools(timeline, turn.tools, turn.models)
    add_retold_calls(timeline, turn, opening)
    timeline.sort(key=itemgetter(0))
    return timeline


def _model_message(turn: TurnSpans, model: Activity) -> Message | None:
    """Make one message, and so one step, of a model call's output. A sub-agent's words are not said to the user."""
    said = turn.said_by(model)
    calls = [call for message in said for call in message.calls]
    text = "" if _is_inside_a_tool(turn, model) else "\n".join(message.text for message in said if message.text)
    return Message("assistant", text, calls) if text or calls else None


def _is_inside_a_tool(turn: TurnSpans, model: Activity) -> bool:
    span = model.span
    return span.id in turn.in_tool_ids or any(
        tool.span.start < span.start and span.end < tool.span.end and tool.span.parent != span.parent
        for tool in turn.tools
    )


def _timeline_from_agent(turn: TurnSpans) -> list[TimedMessage]:
    """Read the whole turn from an agent's own output, for when no model call has content."""
    said = next(filter(None, map(turn.said_by, turn.agents)), [])
    starts = {tool.call_id: tool.span.start for tool in turn.tools if tool.call_id}
    timeline = []
    time = END_OF_TIME
    for message in reversed(said):  # A message is no later than its calls, or than the message after it.
        time = min([time, *(starts.get(call.id or "", time) for call in message.calls)])
        timeline.append((time, message))
    return timeline[::-1]


def _complete_calls(turn: TurnSpans, calls: list[Call]) -> None:
    """Look for the results that no tool's span has: in later model calls' inputs, and then in the agent's output."""
    outermost_agent = turn.agents[:1]
    for later in (*turn.models[1:], *outermost_agent):
        if not any(map(lacks_result, calls)):
            break
        messages = turn.output_of(later) if later in outermost_agent else turn.input_of(later)
        join_results(calls, messages.answered_calls())
    for call in calls:
        if is_scrubbed(call.args):
            call.args = None
        if call.result is not None and not isinstance(call.result, str):  # A result that decodes is whole.
            call.truncated = False


def _take_out_final_answer(run: Run) -> None:
    """Make a reply of smolagents' final answer, which is recorded as a call but uses no tool."""
    for message in run.messages:
        for call in list(message.calls):
            if call.name == "final_answer" and isinstance(call.args, dict) and call.args.keys() == {"answer"}:
                message.text = as_text(call.args["answer"])
                message.calls.remove(call)


def _add_reply(run: Run, turn: TurnSpans) -> bool:
    """Add the reply from an agent's span if no model call ends with one. Say whether the run now ends with a reply."""
    last = run.messages[-1] if run.messages else None
    if last and last.role == "assistant" and last.text and not tool_calls(last):
        return True
    for agent in turn.agents:
        said = turn.said_by(agent)
        text = agent.reply
        if not text and said and not said[-1].calls:
            text = said[-1].text
        if text:
            run.messages.append(Message("assistant", text))
            return True
    return False


def _ends_on_a_whole_call(run: Run, turn: TurnSpans, own_models: list[Activity]) -> bool:
    """Say whether the last model call was recorded whole and asked for a tool, so that no reply is missing."""
    if not (own_models and own_models[-1].outputs and run.messages):
        return False
    calls = tool_calls(run.messages[-1])
    return not turn.output_of(own_models[-1]).is_cut and bool(calls) and calls[0].args is not None


def _error(turn: TurnSpans, own_models: list[Activity]) -> str | None:
    """Return a failure of the outermost span or of the last model call. One that the agent recovered from is none."""
    for activity in (*turn.activities[:1], *turn.agents[:1], *own_models[-1:]):
        if activity.kind != "tool" and (error := failure_of(activity.span)):
            return error
    return None
