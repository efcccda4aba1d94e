"""The activities of one user turn to a run. What is absent or cut off is marked so, never guessed."""

from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

from gatewright.runs import Call, Message, Run, parse_result
from gatewright.runs.json_values import as_text
from gatewright.runs.run import Gap
from gatewright.traces.assembly.calls import Timed, failure, join_results, join_tools
from gatewright.traces.assembly.messages import Reading
from gatewright.traces.assembly.metadata import describe
from gatewright.traces.spans import Activity


@dataclass(slots=True)
class TurnSpans:
    activities: list[Activity]
    agents: list[Activity] = field(default_factory=list)
    steps: list[Activity] = field(default_factory=list)
    """The model calls."""
    tools: list[Activity] = field(default_factory=list)
    counted: list[Activity] = field(default_factory=list)
    """Those with token counts."""
    totals: set[str] = field(default_factory=set)
    """The ids of spans whose counts only repeat those below them."""
    inner: set[str] = field(default_factory=set)
    """The ids of spans inside a tool, such as a sub-agent's."""
    repeated: set[str] = field(default_factory=set)
    outputs: dict[str, Reading] = field(default_factory=dict)

    def reading(self, activity: Activity) -> Reading:
        if (found := self.outputs.get(activity.span.id)) is None:
            found = self.outputs[activity.span.id] = Reading(activity.outputs, "assistant")
        return found

    def said(self, activity: Activity) -> list[Message]:
        return self.reading(activity).split()[2]

    def between(self, start: int, end: int) -> "TurnSpans":
        lists = (self.activities, self.agents, self.steps, self.tools, self.counted)
        a, b, c, d, e = ([activity for activity in found if start <= activity.span.start < end] for found in lists)
        return TurnSpans(a, b, c, d, e, self.totals, self.inner, self.repeated, self.outputs)


def read_turn(turn: TurnSpans) -> Run:
    run = Run(trace_id=turn.activities[0].span.trace_id)
    steps = [step for step in turn.steps if step.span.id not in turn.inner]
    run.history, query, carried = _opening(turn, steps)
    timeline: list[Timed] = [(0, message) for message in carried]
    timeline += [(step.span.start, message) for step in turn.steps for message in _step_messages(turn, step)]
    if not timeline:
        timeline = _agents_account(turn)
    join_tools(timeline, turn.tools, turn.steps)
    messages = [message for _, message in sorted(timeline, key=itemgetter(0))]
    calls = [call for message in messages for call in message.calls]
    for later in (*turn.steps[1:], *turn.agents[:1]):
        if any(call.result is None and call.error is None for call in calls):
            is_agent = later in turn.agents[:1]
            join_results(calls, (turn.reading(later) if is_agent else Reading(later.inputs, "user")).answered())
    for call in calls:
        call.truncated &= call.result is None or isinstance(call.result, str)
    run.messages = [Message("user", query), *messages] if query else messages
    _take_out_control(run, turn)
    run.error = _error(turn, steps)
    run.missing = _gaps(run, turn, steps, _add_reply(run, turn, steps))
    describe(run, turn.activities, [a for a in turn.counted if a.span.id not in turn.totals])
    return run


def _opening(turn: TurnSpans, steps: list[Activity]) -> tuple[list[Message], str | None, list[Message]]:
    """The conversation before the turn, the user's words, and what the turn had done before this trace began."""
    history: list[Message] = []
    query, carried = None, []
    for activity in (*steps[:1], *turn.agents):
        before, user, after = Reading(activity.inputs, "user").split()
        if user is None and activity.kind == "agent" and not activity.query:
            before, user, _ = turn.reading(activity).split()
        if user and user.text:
            history, query, carried = before, user.text, after
            break
    # A framework may wrap the user's words in a prompt, so the agent's own input comes first.
    stated = next((agent.query for agent in turn.agents if agent.query), None)
    instructions = next((a.instructions for a in (*steps[:1], *turn.agents) if a.instructions), None)
    if instructions and all(message.role != "system" for message in history):
        history.insert(0, Message("system", _instructions(instructions)))
    return history, stated or query, [message for message in carried if message.calls]


def _instructions(value: Any) -> str:
    parsed = parse_result(value)
    parts = parsed if isinstance(parsed, list) else [parsed]
    return "\n".join(as_text(p.get("content", p.get("text", p)) if isinstance(p, dict) else p) for p in parts)


def _step_messages(turn: TurnSpans, step: Activity) -> list[Message]:
    """One model call is one step, however many messages it is told in. A sub-agent's words are not said to the user."""
    said = turn.said(step)
    calls = [call for message in said for call in message.calls]
    inside = step.span.id in turn.inner or any(
        tool.span.start < step.span.start and step.span.end < tool.span.end and tool.span.parent != step.span.parent
        for tool in turn.tools
    )
    text = "" if inside else "\n".join(message.text for message in said if message.text)
    return [Message("assistant", text, calls)] if text or calls else []


def _agents_account(turn: TurnSpans) -> list[Timed]:
    """Where no model call has content, the agent's own output may tell the whole turn."""
    said = next(filter(None, map(turn.said, turn.agents)), [])
    starts = {tool.call_id: tool.span.start for tool in turn.tools if tool.call_id}
    timeline, time = [], 2**63
    for message in reversed(said):
        time = min([time, *(starts.get(call.id or "", time) for call in message.calls)])
        timeline.append((time, message))
    return timeline[::-1]


def _take_out_control(run: Run, turn: TurnSpans) -> None:
    """Handoffs and smolagents' final answer are told as calls, and are none. Then number the steps."""
    run.handoffs = [activity.name for activity in turn.activities if activity.kind == "handoff" and activity.name]
    step = 0
    for message in run.messages:
        for call in list(message.calls):
            if call.name.startswith("transfer_to_") and (target := _handoff(call, run.handoffs, turn)):
                run.handoffs += [target] * (target not in run.handoffs)
                message.calls.remove(call)
            elif call.name == "final_answer" and isinstance(call.args, dict) and call.args.keys() == {"answer"}:
                message.text = as_text(call.args["answer"])
                message.calls.remove(call)
        step += bool(message.calls)
        for call in message.calls:
            call.step = step
    run.route = run.handoffs[-1] if run.handoffs else None


def _handoff(call: Call, handoffs: list[str], turn: TurnSpans) -> str | None:
    """The agent that the call hands over to, if the trace has one of that name: other transfers are real tools."""
    if call.name == "transfer_to_agent" and isinstance(call.args, dict):
        return call.args.get("agent_name")
    names = (*handoffs, *(agent.agent or agent.span.name for agent in turn.agents))
    return next((name for name in names if call.name.lower() == f"transfer_to_{name.lower().replace(' ', '_')}"), None)


def _add_reply(run: Run, turn: TurnSpans, steps: list[Activity]) -> bool:
    """Says whether the turn's last words are known. If no model call ends with them, the agent's span may."""
    last = run.messages[-1] if run.messages else None
    if last and last.role == "assistant" and last.text and not last.calls:
        return True
    for agent in turn.agents:
        said = turn.said(agent)
        if text := agent.reply or (said[-1].text if said and not said[-1].calls else None):
            run.messages.append(Message("assistant", text))
            return True
    return bool(
        steps
        and steps[-1].outputs
        and not turn.reading(steps[-1]).cut
        and last
        and (last.calls and last.calls[0].args is not None)
    )


def _error(turn: TurnSpans, steps: list[Activity]) -> str | None:
    """A failure of the outermost span or of the last model call. One that the agent recovered from is none."""
    deciding = [*turn.activities[:1], *turn.agents[:1], *steps[-1:]]
    return next((error for a in deciding if a.kind != "tool" and (error := failure(a.span))), None)


def _gaps(run: Run, turn: TurnSpans, steps: list[Activity], has_reply: bool) -> list[Gap]:
    readings = [turn.reading(activity) for activity in turn.steps or turn.agents if activity.outputs]
    told = any(reading.messages for reading in readings) and not any(reading.cut for reading in readings)
    told = told and all(step.outputs or step.span.error for step in turn.steps)
    has_root = any(activity.span.entry or not activity.span.parent for activity in turn.activities)
    gaps: dict[Gap, bool] = {
        "query": run.query is None,
        "reply": not has_reply,
        "calls": not (told or turn.tools or (run.error and not readings)),
        "history": str(next((a.conversation for a in steps[:1]), "")).startswith("resp_"),
        "end": not (has_root or turn.agents or (has_reply and not run.messages[-1].calls)),
    }
    return [gap for gap, absent in gaps.items() if absent]
