"""Makes one call of the places where it shows: a model's output, a tool's span, and later models' inputs."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from msgspec import UNSET

from gatewright.runs import Call, Json, Message, parse_arguments
from gatewright.runs.messages import record_result
from gatewright.runs.run import HANDOFF
from gatewright.traces.assembly.arguments import conflict, fuller_arguments, in_form_of
from gatewright.traces.assembly.messages import tool_output
from gatewright.traces.spans import Activity, Span

PLAIN_TOOLS = ("function", "functiontool", "tool", "")
"""The names that frameworks give the type of an ordinary function tool."""
CUT_LENGTHS = (8192, 262144)
"""The lengths at which Application Insights cuts a value."""
OVERRIDDEN = "The tool ran with other arguments."
QUALIFIER = re.compile(r"[./: -]|__")
"""What joins a tool's name to that of its server or plugin."""

TimedMessage = tuple[int, Message]
"""A message, after the time in nanoseconds at which it was said."""


class _Step(NamedTuple):
    """Calls that were made together, and that only their tools' spans tell of."""

    message: Message
    first_span: Span
    models_before: int
    """How many model calls had started when the step did."""

    def includes(self, span: Span, models_before: int) -> bool:
        """Say whether a tool ran in this step: after the same model call or, with none before, at the same time."""
        if models_before:
            return models_before == self.models_before
        return span.start < self.first_span.end


def join_tools(timeline: list[TimedMessage], tools: list[Activity], models: list[Activity]) -> None:
    """Give each call what its span knows. A span that no model's output mentions becomes a call at its own time."""
    unmatched = [call for _, message in timeline for call in message.calls]
    step: _Step | None = None
    for tool in tools:
        args = None if tool.args is None else parse_arguments(tool.args)
        call = pop_matching(unmatched, tool.call_id, tool.name, args)
        if call is None:
            call = Call(str(tool.name), id=tool.call_id)
            models_before = sum(model.span.start <= tool.span.start for model in models)
            if step is None or not step.includes(tool.span, models_before):
                step = _Step(Message("assistant"), tool.span, models_before)
                timeline.append((tool.span.start, step.message))
            step.message.calls.append(call)
        elif conflict(call.args, args):
            call = _add_override(timeline, call, args)
        _fill_from_span(call, tool, args)


def _add_override(timeline: list[TimedMessage], asked: Call, args: Json) -> Call:
    """Add the call that ran in place of the one asked for. That one stays, as an attempt that was not carried out."""
    ran = Call(asked.name, in_form_of(asked.args, args) if isinstance(asked.args, dict) else args, id=asked.id)
    asked.ok, asked.result, asked.error = False, None, OVERRIDDEN
    message = next(message for _, message in timeline if any(call is asked for call in message.calls))
    message.calls.append(ran)
    return ran


def join_results(calls: list[Call], answered: Iterable[Call]) -> None:
    """Give calls the results that only a later message holds."""
    waiting = [call for call in calls if lacks_result(call)]
    known_ids = {call.id for call in calls}
    for other in answered:
        if other.id in known_ids and all(call.id != other.id for call in waiting):
            continue  # This is a call that has its result already.
        if call := pop_matching(waiting, other.id, other.name, other.args):
            call.result, call.ok, call.error = other.result, other.ok, other.error


def number_steps(messages: list[Message]) -> None:
    """Give the calls of each message a step. A handoff uses up no number, but shares that of the next calls."""
    step = 1
    for message in messages:
        uses_a_tool = False
        for call in message.calls:
            call.step = step
            uses_a_tool = uses_a_tool or call.type != HANDOFF
        if uses_a_tool:
            step += 1


def lacks_result(call: Call) -> bool:
    return call.result is None and call.error is None


def failure_of(span: Span) -> str | None:
    """Say why a span failed, in its exception's words if it has one. Return None if it did not fail."""
    if span.error is None:
        return None
    for event in span.events:
        if event.name == "exception":
            return ": ".join(filter(None, map(event.attributes.get, ("exception.type", "exception.message"))))
    return span.error.partition("\n")[0]


def pop_matching(calls: list[Call], call_id: str | None, name: str | None, args: Json) -> Call | None:
    """Take out the call with the id and the name, and if possible the arguments. Ids may be lacking, or used again."""
    if call_id:
        same_id = [index for index, call in enumerate(calls) if call.id == call_id and may_be_named(call, name)]
        if len(same_id) > 1:
            same_id = [index for index in same_id if not conflict(calls[index].args, args)] or same_id
        if same_id:
            return calls.pop(same_id[0])
    same_name = [index for index, call in enumerate(calls) if call.name == name and not (call_id and call.id)]
    same_args = [index for index in same_name if _same_arguments(calls[index].args, args)]
    if same_args := same_args or [index for index in same_name if not conflict(calls[index].args, args)]:
        return calls.pop(same_args[0])
    args_are_known = isinstance(args, dict) and all(isinstance(calls[index].args, dict) for index in same_name)
    return calls.pop(same_name[0]) if same_name and not args_are_known else None


def may_be_named(call: Call, name: str | None) -> bool:
    """Say whether a name may be that of a call's tool: it is the same, absent, or the same but for a qualifier."""
    if call.name == name or not name:
        return True
    shorter, longer = sorted((f" {QUALIFIER.sub(' ', str(text))} " for text in (call.name, name)), key=len)
    return shorter in longer


def _same_arguments(asked: Json, given: Json) -> bool:
    """Say whether a tool was given what the model asked for. A span may add defaults, or give a lone argument bare."""
    if not isinstance(asked, dict):
        return bool(asked == given)
    if isinstance(given, dict):
        return all(str(given.get(key)) == str(value) or given.get(key) == value for key, value in asked.items())
    return [str(value) for value in asked.values()] == [str(given)]


def _fill_from_span(call: Call, tool: Activity, args: Json) -> None:
    call.args = fuller_arguments(call.args, args)
    error = failure_of(tool.span)
    if tool.result is not UNSET:
        result, failed = tool_output(tool.result)
        record_result(call, result, failed or error is not None)
        is_text = isinstance(tool.result, str) and isinstance(call.result, str)
        call.truncated = is_text and len(tool.result) in CUT_LENGTHS
    elif call.ok is None:  # It ended well, but what it returned is not recorded.
        call.ok = True
        call.truncated = error is None
    if error is not None:
        call.ok = False
        if error != "error" or not call.error:  # The bare word "error" says less than the result does.
            call.error = error
    if tool.tool_type and tool.tool_type.lower() not in PLAIN_TOOLS:
        call.type = tool.tool_type.lower()
