"""Tells handoffs from the calls of real tools. A handoff stays among a message's calls, with a type of its own."""

from bisect import insort
from operator import itemgetter

from gatewright.runs import Call, Message, Run
from gatewright.runs.run import HANDOFF
from gatewright.traces.assembly.calls import TimedMessage, failure_of
from gatewright.traces.assembly.turn_spans import TurnSpans

PREFIX = "transfer_to_"


def mark_handoffs(run: Run, timeline: list[TimedMessage], turn: TurnSpans) -> None:
    """Mark the calls that hand over, add one for each handoff that shows only as a span, and set the run's route."""
    spans = [activity for activity in turn.activities if activity.kind == "handoff" and activity.name]
    run.handoffs = [str(activity.name) for activity in spans]
    called = []
    for _, message in timeline:
        for call in message.calls:
            if call.name.startswith(PREFIX) and (target := _target(call, run.handoffs, turn)):
                call.type = HANDOFF
                called.append(target)
                if target not in run.handoffs:
                    run.handoffs.append(target)
    for activity in spans:
        if activity.name in called:
            called.remove(activity.name)
            continue
        error = failure_of(activity.span)
        call = Call(_call_name(str(activity.name)), {}, ok=error is None, error=error, type=HANDOFF)
        insort(timeline, (activity.span.start, Message("assistant", calls=[call])), key=itemgetter(0))
    run.route = run.handoffs[-1] if run.handoffs else None


def tool_calls(message: Message) -> list[Call]:
    """Return a message's calls without its handoffs."""
    return [call for call in message.calls if call.type != HANDOFF]


def _call_name(agent: str) -> str:
    return PREFIX + agent.lower().replace(" ", "_")


def _target(call: Call, handoffs: list[str], turn: TurnSpans) -> str | None:
    """Return the agent that a call hands over to, if the trace has one of that name. Other transfers are real tools."""
    if call.name == "transfer_to_agent" and isinstance(call.args, dict):
        return call.args.get("agent_name")
    names = (*handoffs, *(agent.agent or agent.span.name for agent in turn.agents))
    return next((name for name in names if call.name.lower() == _call_name(name)), None)
