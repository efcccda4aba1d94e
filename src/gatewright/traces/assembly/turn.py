"""Turns the activities of one user turn into a run. What is absent or cut off is marked so, and never guessed."""

from dataclasses import dataclass, field, replace
from operator import itemgetter
from typing import NamedTuple

from gatewright.runs import Call, Json, Message, Run, parse_result
from gatewright.runs.json_values import as_text
from gatewright.runs.run import Gap
from gatewright.traces.assembly.calls import TimedMessage, failure_of, join_results, join_tools, lacks_result
from gatewright.traces.assembly.messages import SpanMessages
from gatewright.traces.assembly.metadata import add_metadata, is_response_id
from gatewright.traces.spans import Activity

END_OF_TIME = 2**63
"""A time, in nanoseconds, that is later than any span's."""


@dataclass(slots=True)
class TurnSpans:
    """The activities of a turn, sorted by kind. Each list is in order of time."""

    activities: list[Activity]
    agents: list[Activity] = field(default_factory=list)
    models: list[Activity] = field(default_factory=list)
    """The model calls."""
    tools: list[Activity] = field(default_factory=list)
    with_tokens: list[Activity] = field(default_factory=list)
    """The activities that have token counts."""
    subtotal_ids: set[str] = field(default_factory=set)
    """The ids of spans whose token counts only repeat those below them."""
    in_tool_ids: set[str] = field(default_factory=set)
    """The ids of spans inside a tool, such as a sub-agent's."""
    duplicate_ids: set[str] = field(default_factory=set)
    """The ids of spans that record a model call for a second time."""
    outputs: dict[str, SpanMessages] = field(default_factory=dict)
    """The outputs that have been decoded so far, by span id."""

    def output_of(self, activity: Activity) -> SpanMessages:
        if activity.span.id not in self.outputs:
            self.outputs[activity.span.id] = SpanMessages(activity.outputs, "assistant")
        return self.outputs[activity.span.id]

    def said_by(self, activity: Activity) -> list[Message]:
        """Return the messages in an activity's output that follow the user's last."""
        return self.output_of(activity).last_turn().after

    def own_models(self) -> list[Activity]:
        """Return the agent's own model calls, without those made inside a tool."""
        return [model for model in self.models if model.span.id not in self.in_tool_ids]

    def between(self, start: int, end: int) -> "TurnSpans":
        """Return the part that starts from `start` up to, but not at, `end`."""

        def within(activities: list[Activity]) -> list[Activity]:
            return [activity for activity in activities if start <= activity.span.start < end]

        return replace(
            self,
            activities=within(self.activities),
            agents=within(self.agents),
            models=within(self.models),
            tools=within(self.tools),
            with_tokens=within(self.with_tokens),
        )


class _Opening(NamedTuple):
    """How things stood when a trace began."""

    history: list[Message]
    query: str | None
    earlier_calls: list[Message]
    """The messages with calls that this turn had made in earlier traces."""


def read_turn(turn: TurnSpans) -> Run:
    run = Run(trace_id=turn.activities[0].span.trace_id)
    own_models = turn.own_models()
    opening = _opening(turn, own_models)
    run.history = opening.history
    run.messages = _agent_messages(turn, opening.earlier_calls)
    _complete_results(turn, [call for message in run.messages for call in message.calls])
    if opening.query:
        run.messages.insert(0, Message("user", opening.query))
    _take_out_control_calls(run, turn)
    _number_steps(run.messages)
    run.error = _error(turn, own_models)
    has_reply = _add_reply(run, turn) or _ends_on_a_whole_call(run, turn, own_models)
    run.missing = _gaps(run, turn, own_models, has_reply)
    add_metadata(run, turn.activities, [a for a in turn.with_tokens if a.span.id not in turn.subtotal_ids])
    return run


def _opening(turn: TurnSpans, own_models: list[Activity]) -> _Opening:
    """Read the opening from the first model call's input, or else from an agent's span."""
    history: list[Message] = []
    query = None
    earlier_calls = []
    sources = (*own_models[:1], *turn.agents)
    for activity in sources:
        before, user, after = SpanMessages(activity.inputs, "user").last_turn()
        if user is None and activity.kind == "agent" and not activity.query:
            before, user, _ = turn.output_of(activity).last_turn()
        if user and user.text:
            history = before
            query = user.text
            earlier_calls = [message for message in after if message.calls]
            break
    # A framework may wrap the user's words in a prompt, so the agent's own input comes first.
    query = next((agent.query for agent in turn.agents if agent.query), query)
    instructions = next((activity.instructions for activity in sources if activity.instructions), None)
    if instructions and all(message.role != "system" for message in history):
        history.insert(0, Message("system", _instructions_text(instructions)))
    return _Opening(history, query, earlier_calls)


def _instructions_text(value: Json) -> str:
    parsed = parse_result(value)
    parts = parsed if isinstance(parsed, list) else [parsed]
    return "\n".join(as_text(p.get("content", p.get("text", p)) if isinstance(p, dict) else p) for p in parts)


def _agent_messages(turn: TurnSpans, earlier_calls: list[Message]) -> list[Message]:
    """Return all that the agent said and called, in order of time."""
    timeline: list[TimedMessage] = [(0, message) for message in earlier_calls]
    for model in turn.models:
        if message := _model_message(turn, model):
            timeline.append((model.span.start, message))
    if not timeline:
        timeline = _timeline_from_agent(turn)
    join_tools(timeline, turn.tools, turn.models)
    return [message for _, message in sorted(timeline, key=itemgetter(0))]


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


def _complete_results(turn: TurnSpans, calls: list[Call]) -> None:
    """Look for the results that no tool's span has: in later model calls' inputs, and then in the agent's output."""
    outermost_agent = turn.agents[:1]
    for later in (*turn.models[1:], *outermost_agent):
        if not any(map(lacks_result, calls)):
            break
        messages = turn.output_of(later) if later in outermost_agent else SpanMessages(later.inputs, "user")
        join_results(calls, messages.answered_calls())
    for call in calls:
        if call.result is not None and not isinstance(call.result, str):  # A result that decodes is whole.
            call.truncated = False


def _take_out_control_calls(run: Run, turn: TurnSpans) -> None:
    """Remove handoffs and smolagents' final answer, which are recorded as calls but use no tool."""
    run.handoffs = [activity.name for activity in turn.activities if activity.kind == "handoff" and activity.name]
    for message in run.messages:
        for call in list(message.calls):
            if target := _handoff_target(call, run.handoffs, turn):
                if target not in run.handoffs:
                    run.handoffs.append(target)
                message.calls.remove(call)
            elif call.name == "final_answer" and isinstance(call.args, dict) and call.args.keys() == {"answer"}:
                message.text = as_text(call.args["answer"])
                message.calls.remove(call)
    run.route = run.handoffs[-1] if run.handoffs else None


def _handoff_target(call: Call, handoffs: list[str], turn: TurnSpans) -> str | None:
    """Return the agent that a call hands over to, if the trace has one of that name. Other transfers are real tools."""
    if not call.name.startswith("transfer_to_"):
        return None
    if call.name == "transfer_to_agent" and isinstance(call.args, dict):
        return call.args.get("agent_name")
    names = (*handoffs, *(agent.agent or agent.span.name for agent in turn.agents))
    return next((name for name in names if call.name.lower() == f"transfer_to_{name.lower().replace(' ', '_')}"), None)


def _number_steps(messages: list[Message]) -> None:
    for step, message in enumerate([message for message in messages if message.calls], 1):
        for call in message.calls:
            call.step = step


def _add_reply(run: Run, turn: TurnSpans) -> bool:
    """Add the reply from an agent's span if no model call ends with one. Say whether the run now ends with a reply."""
    last = run.messages[-1] if run.messages else None
    if last and last.role == "assistant" and last.text and not last.calls:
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
    calls = run.messages[-1].calls
    return not turn.output_of(own_models[-1]).is_cut and bool(calls) and calls[0].args is not None


def _error(turn: TurnSpans, own_models: list[Activity]) -> str | None:
    """Return a failure of the outermost span or of the last model call. One that the agent recovered from is none."""
    for activity in (*turn.activities[:1], *turn.agents[:1], *own_models[-1:]):
        if activity.kind != "tool" and (error := failure_of(activity.span)):
            return error
    return None


def _gaps(run: Run, turn: TurnSpans, own_models: list[Activity], has_reply: bool) -> list[Gap]:
    outputs = [turn.output_of(activity) for activity in turn.models or turn.agents if activity.outputs]
    outputs_are_whole = (
        any(output.messages for output in outputs)
        and not any(output.is_cut for output in outputs)
        and all(model.outputs or model.span.error for model in turn.models)
    )
    has_root = any(activity.span.entry or not activity.span.parent for activity in turn.activities)
    gaps: dict[Gap, bool] = {
        "query": run.query is None,
        "reply": not has_reply,
        "calls": not (outputs_are_whole or turn.tools or (run.error and not outputs)),
        "history": bool(own_models) and is_response_id(own_models[0].conversation),
        "end": not (has_root or turn.agents or (has_reply and not run.messages[-1].calls)),
    }
    return [gap for gap, is_absent in gaps.items() if is_absent]
