"""The spans of one trace to its runs: one for each user turn."""

from collections.abc import Iterator
from itertools import pairwise

from gatewright.runs import Run
from gatewright.traces.assembly.messages import Reading
from gatewright.traces.assembly.turn import TurnSpans, read_turn
from gatewright.traces.conventions import activity_of
from gatewright.traces.spans import Activity, Span


def runs_of(spans: list[Span]) -> list[Run]:
    """None at all if no span is an agent's, a model's or a tool's."""
    by_id = {span.id: activity_of(span) for span in _joined(spans)}
    activities = sorted(
        by_id.values(), key=lambda activity: (activity.span.start, -activity.span.end, activity.span.id)
    )
    if not any(activity.kind for activity in activities):
        return []
    turn = TurnSpans(activities)
    for activity in activities:
        if activity.kind or activity.input_tokens:
            _place(activity, list(_ancestors(activity, by_id)), turn)
    turn.steps = [step for step in turn.steps if step.span.id not in turn.repeated] or [
        agent
        for agent in turn.agents
        if agent.input_tokens and agent.outputs and len(turn.agents) > 1 and not turn.tools
    ]
    if turn.steps and turn.steps[0].kind == "agent":  # azure-ai-projects has such a span for each model call.
        turn.agents = []
    return [read_turn(part) for part in _turns(turn)]


def has_root(spans: list[Span]) -> bool:
    return any(
        not span.addition and (span.entry or not span.parent) and (span.end or _is_patched(span, spans))
        for span in spans
    )


def _is_patched(span: Span, spans: list[Span]) -> bool:
    return any(other.id == span.id and other.end for other in spans)


def _joined(spans: list[Span]) -> list[Span]:
    """Each span once, with what log records and later parts add to it."""
    whole = {span.id: span for span in spans if not span.addition}
    for part in spans if len(whole) < len(spans) else ():
        if part.addition and (span := whole.get(part.id)):
            span.attributes, span.events = span.attributes | part.attributes, [*span.events, *part.events]
            span.end, span.error = span.end or part.end, span.error or part.error
    return list(whole.values())


def _ancestors(activity: Activity, by_id: dict[str, Activity]) -> Iterator[Activity]:
    for _ in range(len(by_id)):  # Parents may form a cycle.
        if (parent := by_id.get(activity.span.parent or "")) is None:
            return
        yield (activity := parent)


def _place(activity: Activity, above: list[Activity], turn: TurnSpans) -> None:
    """Sort an activity into the turn. Where instrumentations are layered, one thing has a span from each."""
    nearest = next((other for other in above if other.kind), None)
    if activity.input_tokens:
        turn.counted.append(activity)
        in_tool = next((depth for depth, other in enumerate(above) if other.kind == "tool"), len(above))
        turn.totals.update(o.span.id for depth, o in enumerate(above) if depth < in_tool or o.kind != "model")
    if any(other.kind == "tool" for other in above):
        turn.inner.add(activity.span.id)
    if activity.kind == "model":
        if nearest is not None and nearest.kind == "model":
            outer = [other for other in above if other.kind == "model" and other.span.id not in turn.repeated][:1]
            turn.repeated.update(
                step.span.id
                for step in ([activity] if not outer or outer[0].outputs or not activity.outputs else outer)
            )
        turn.steps.append(activity)
    elif activity.kind == "tool":
        if nearest is not None and nearest.kind == "tool" and nearest.name == activity.name:
            nearest.args = nearest.args or activity.args
            nearest.result = nearest.result or activity.result
        else:
            turn.tools.append(activity)
    elif activity.kind == "agent" and activity.span.id not in turn.inner:
        turn.agents.append(activity)


def _turns(whole: TurnSpans) -> list[TurnSpans]:
    """A trace holds a further turn where a model is given its own earlier reply and then a new user message."""
    starts = []
    for earlier, later in pairwise(step for step in whole.steps if step.span.id not in whole.inner):
        said = whole.said(earlier)
        if said and said[-1].text and not any(message.calls for message in said):
            before, user, after = Reading(later.inputs, "user").split()
            if user and not after and before and before[-1].text == said[-1].text:
                opened = [
                    agent.span.start
                    for agent in whole.agents
                    if earlier.span.end <= agent.span.start <= later.span.start
                ]
                starts.append(min(opened, default=later.span.start))
    return [whole.between(start, end) for start, end in pairwise([0, *starts, 2**63])] if starts else [whole]
