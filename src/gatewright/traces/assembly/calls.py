"""A call shows in a model's output, on a tool's span and in later histories. Here each becomes one call."""

from collections.abc import Iterable
from typing import Any

from msgspec import UNSET

from gatewright.runs import Call, Message, parse_arguments
from gatewright.runs.messages import record_result
from gatewright.traces.assembly.messages import tool_output
from gatewright.traces.spans import Activity, Span

PLAIN_TOOLS = ("function", "functiontool", "tool", "")
CUT_AT = (8192, 262144)
"""The lengths at which Application Insights cuts a value."""

Timed = tuple[int, Message]


def join_tools(timeline: list[Timed], tools: list[Activity], models: list[Activity]) -> None:
    """Give each call what its span knows. A span that no model's output mentions becomes a call at its own time."""
    unmatched = [call for _, message in timeline for call in message.calls]
    last: tuple[Message, Span, int] | None = None
    for tool in tools:
        args, span = None if tool.args is None else parse_arguments(tool.args), tool.span
        if (call := _take(unmatched, tool.call_id, tool.name, args)) is None:
            call = Call(str(tool.name), None, 0, tool.call_id)
            asked = sum(model.span.start <= span.start for model in models)
            # Made together: after the same model call, or else at the same time.
            if not (last and (asked == last[2] if asked else span.start < last[1].end)):
                last = Message("assistant"), span, asked
                timeline.append((span.start, last[0]))
            last[0].calls.append(call)
        _fill(call, tool, args)


def join_results(calls: list[Call], answered: Iterable[Call]) -> None:
    """Results that only a later message holds."""
    waiting = [call for call in calls if call.result is None and call.error is None]
    known = {call.id for call in calls}
    for other in answered:
        is_other = other.id in known and all(call.id != other.id for call in waiting)
        if not is_other and (call := _take(waiting, other.id, other.name, other.args)):
            call.result, call.ok, call.error = other.result, other.ok, other.error


def failure(span: Span) -> str | None:
    if span.error is None:
        return None
    for event in span.events:
        if event.name == "exception":
            return ": ".join(filter(None, map(event.attributes.get, ("exception.type", "exception.message"))))
    return span.error.partition("\n")[0]


def _take(calls: list[Call], call_id: str | None, name: str | None, args: Any) -> Call | None:
    """The first call with that id; or else, where an id is lacking, with that name, and if possible those arguments."""
    if call_id:
        for index, call in enumerate(calls):
            if call.id == call_id:
                return calls.pop(index)
    alike = [index for index, call in enumerate(calls) if call.name == name and not (call_id and call.id)]
    same = [index for index in alike if _same(calls[index].args, args)]
    differs = isinstance(args, dict) and all(isinstance(calls[index].args, dict) for index in alike)
    chosen = same or ([] if differs else alike)
    return calls.pop(chosen[0]) if chosen else None


def _same(asked: Any, given: Any) -> bool:
    """A span may add default arguments, or give the only argument bare."""
    if not isinstance(asked, dict):
        return bool(asked == given)
    if isinstance(given, dict):
        return all(str(given.get(key)) == str(value) or given.get(key) == value for key, value in asked.items())
    return [str(value) for value in asked.values()] == [str(given)]


def _fill(call: Call, tool: Activity, args: Any) -> None:
    if not isinstance(call.args, dict) and args is not None:
        call.args = args
    error = failure(tool.span)
    if tool.result is not UNSET:
        result, failed = tool_output(tool.result)
        record_result(call, result, failed or error is not None)
        call.truncated = isinstance(tool.result, str) and isinstance(call.result, str) and len(tool.result) in CUT_AT
    elif call.ok is None:  # It ended well, but what it returned is not recorded.
        call.ok, call.truncated = True, error is None
    if error is not None:
        call.ok, call.error = False, call.error if error == "error" and call.error else error
    if tool.tool_type and tool.tool_type.lower() not in PLAIN_TOOLS:
        call.type = tool.tool_type.lower()
