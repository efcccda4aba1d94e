"""The activities of one user turn, and their messages, each of which is decoded at most once."""

from dataclasses import dataclass, field, replace

from gatewright.runs import Message
from gatewright.traces.assembly.history import calls_of_this_turn
from gatewright.traces.assembly.messages import SpanMessages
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
    spanning_ids: set[str] = field(default_factory=set)
    """The ids of agents' spans that last for several turns."""
    owners: dict[str, Activity] = field(default_factory=dict)
    """The nearest agent, model call or tool that each span is part of, by the span's id."""
    has_lost_links: bool = False
    """Some span's parent is not in the trace, other than one that all the rest hang from."""
    has_lost_work: bool = False
    """The trace has a model call or a tool that is cut off from its agent, or content whose span is absent."""
    unread: list[str] = field(default_factory=list)
    """The names of what was not understood in the turn's prompts."""
    inputs: dict[str, SpanMessages] = field(default_factory=dict)
    outputs: dict[str, SpanMessages] = field(default_factory=dict)
    """The inputs and outputs that have been decoded so far, by span id."""
    said: dict[str, list[Message]] = field(default_factory=dict)
    """What `said_by` has returned so far, by span id."""

    def input_of(self, activity: Activity) -> SpanMessages:
        if activity.span.id not in self.inputs:
            self.inputs[activity.span.id] = SpanMessages(activity.inputs, "user")
        return self.inputs[activity.span.id]

    def output_of(self, activity: Activity) -> SpanMessages:
        if activity.span.id not in self.outputs:
            self.outputs[activity.span.id] = SpanMessages(activity.outputs, "assistant")
        return self.outputs[activity.span.id]

    def said_by(self, activity: Activity) -> list[Message]:
        """Return an output's messages that follow the user's last, after any earlier calls that are not history."""
        if activity.span.id not in self.said:
            output = self.output_of(activity)
            before, _, after = output.last_turn()
            if any(message.calls for message in before):
                after = calls_of_this_turn(output.messages, self._given_to(activity)) + after
            self.said[activity.span.id] = after
        return self.said[activity.span.id]

    def _given_to(self, activity: Activity) -> list[list[Message]]:
        """Return the accounts of the conversation that an activity began with: its own, and its first model call's."""
        given = [[Message("user", activity.query)] if activity.query else self.input_of(activity).messages]
        if activity.kind == "agent":
            inside = (model for model in self.own_models() if model.span.start >= activity.span.start)
            if first := next(inside, None):
                given.append(self.input_of(first).messages)
        return given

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
            spanning_ids={agent.span.id for agent in self.agents if agent.span.end > end},
            unread=[],
        )
