"""Turns the spans of one trace into its runs: one for each user turn."""

from itertools import pairwise

from gatewright.runs import Run
from gatewright.traces.assembly.repeats import merge_repeats
from gatewright.traces.assembly.session import is_at_rest, session_runs
from gatewright.traces.assembly.turn import read_turn
from gatewright.traces.assembly.turn_spans import END_OF_TIME, TurnSpans
from gatewright.traces.conventions import activity_of, agentcore
from gatewright.traces.conventions.unknown import MCP_REQUEST
from gatewright.traces.formats.claude import is_session
from gatewright.traces.spans import Activity, Span


def runs_of(spans: list[Span]) -> list[Run]:
    """Return a trace's runs. There are none if no span is, or seems to be, an agent's, a model's or a tool's."""
    if is_session(spans):
        return session_runs(spans)
    by_id = {span.id: activity_of(span) for span in _with_additions(spans)}
    activities = sorted(by_id.values(), key=_outermost_first)
    if not any(activity.kind or activity.unread for activity in activities):
        return []
    whole = TurnSpans(activities)
    # All the spans may hang from one that another service holds. Spans that hang from several have lost a link.
    tops = {None if a.span.entry else a.span.parent for a in activities if a.span.parent not in by_id}
    whole.has_lost_links = len(tops) > 1
    whole.has_lost_work = any(_is_stray_content(span, by_id) for span in spans if span.addition)
    for activity in activities:
        if activity.kind or activity.input_tokens or MCP_REQUEST in activity.unread:
            ancestors = _ancestors(activity, by_id)
            _place(activity, ancestors, whole)
            if whole.has_lost_links and _is_cut_off(activity, ancestors):
                whole.has_lost_work = True
    merge_repeats(whole)
    if not whole.models and not whole.tools and len(whole.agents) > 1:
        # azure-ai-projects records each model call as an agent's span.
        whole.models = [agent for agent in whole.agents if agent.input_tokens and agent.outputs]
        if whole.models:
            whole.agents = []
    return [read_turn(turn) for turn in _turns(whole)]


def has_root(spans: list[Span]) -> bool:
    """Say whether a trace's root span has arrived and has ended."""
    if is_session(spans):
        return is_at_rest(spans)
    return any(not span.addition and (span.entry or not span.parent) and _has_ended(span, spans) for span in spans)


def _has_ended(span: Span, spans: list[Span]) -> bool:
    """Say whether a span has an end, of its own or from a later addition."""
    return bool(span.end) or any(other.id == span.id and other.end for other in spans)


def _with_additions(spans: list[Span]) -> list[Span]:
    """Return each span once, with what log records and later parts add to it."""
    by_id = {span.id: span for span in spans if not span.addition}
    for part in spans:
        if part.addition and part.id in by_id:
            span = by_id[part.id]
            span.attributes = span.attributes | part.attributes
            for event in part.events:
                if agentcore.is_moved_content(event):
                    agentcore.restore(span, event)
                else:
                    span.events = [*span.events, event]
            span.end = span.end or part.end
            span.error = span.error or part.error
    return list(by_id.values())


def _is_cut_off(activity: Activity, ancestors: list[Activity]) -> bool:
    """Say whether a model call or a tool hangs from an absent span, with no agent between."""
    top = (ancestors[-1] if ancestors else activity).span
    return bool(top.parent) and not top.entry and all(other.kind != "agent" for other in (activity, *ancestors))


def _is_stray_content(span: Span, by_id: dict[str, Activity]) -> bool:
    """Say whether an addition holds messages or arguments for a span that never arrived."""
    if span.id in by_id:
        return False
    return bool(span.attributes) or any(
        agentcore.is_moved_content(event)
        or event.name in ("gen_ai.choice", "gen_ai.client.inference.operation.details")
        for event in span.events
    )


def _outermost_first(activity: Activity) -> tuple[int, int, str]:
    return activity.span.start, -activity.span.end, activity.span.id


def _ancestors(activity: Activity, by_id: dict[str, Activity]) -> list[Activity]:
    """Return the activities that one is part of, the nearest first."""
    ancestors: list[Activity] = []
    parent = by_id.get(activity.span.parent or "")
    while parent is not None and len(ancestors) < len(by_id):  # Parents may form a cycle.
        ancestors.append(parent)
        parent = by_id.get(parent.span.parent or "")
    return ancestors


def _place(activity: Activity, ancestors: list[Activity], turn: TurnSpans) -> None:
    """Sort an activity into the turn."""
    for ancestor in ancestors:
        if ancestor.kind:
            turn.owners.setdefault(activity.span.id, ancestor)
        if ancestor.kind == "tool":
            turn.in_tool_ids.add(activity.span.id)
    if activity.input_tokens:
        _place_tokens(activity, ancestors, turn)
    if activity.kind == "model":
        turn.models.append(activity)
    elif activity.kind == "tool":
        turn.tools.append(activity)
    elif activity.kind == "agent" and activity.span.id not in turn.in_tool_ids:
        turn.agents.append(activity)


def _place_tokens(activity: Activity, ancestors: list[Activity], turn: TurnSpans) -> None:
    """Count an activity's tokens. Its ancestors' counts include them, except a model's that called a tool between."""
    turn.with_tokens.append(activity)
    is_beyond_tool = False
    for ancestor in ancestors:
        is_beyond_tool = is_beyond_tool or ancestor.kind == "tool"
        if not (is_beyond_tool and ancestor.kind == "model"):
            turn.subtotal_ids.add(ancestor.span.id)


def _turns(whole: TurnSpans) -> list[TurnSpans]:
    """Divide a trace into its user turns."""
    starts = []
    for earlier, later in pairwise(whole.own_models()):
        if _opens_a_turn(later, earlier, whole):
            agent_starts = [a.span.start for a in whole.agents if earlier.span.end <= a.span.start <= later.span.start]
            starts.append(min(agent_starts, default=later.span.start))
    if not starts:
        return [whole]
    return [whole.between(start, end) for start, end in pairwise([0, *starts, END_OF_TIME])]


def _opens_a_turn(model: Activity, earlier: Activity, whole: TurnSpans) -> bool:
    """Say whether a model is given the earlier model call's reply, and then a new user message."""
    said = whole.said_by(earlier)
    if not said or not said[-1].text or any(message.calls for message in said):
        return False
    before, user, after = whole.input_of(model).last_turn()
    return bool(user and not after and before and before[-1].text == said[-1].text)
