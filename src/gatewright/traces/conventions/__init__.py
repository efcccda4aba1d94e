"""The conventions by which frameworks name a span's attributes, one module for each.

A convention's `read` fills in what it knows of an activity, and leaves alone what an earlier one filled in.
`MARKS` holds the attributes by which its spans are recognised.
"""

from collections.abc import Callable

from msgspec import UNSET

from gatewright.traces.conventions import (
    adk,
    events,
    exports,
    genai,
    mlflow,
    openinference,
    openllmetry,
    unknown,
    vercel,
)
from gatewright.traces.spans import Activity, Span, is_scrubbed

CONVENTIONS: tuple[tuple[frozenset[str], Callable[[Activity], None]], ...] = tuple(
    (convention.MARKS, convention.read)
    for convention in (genai, adk, openinference, openllmetry, vercel, exports, mlflow)
)
"""A convention is asked only about spans that have one of its marking attributes."""
_OTHER_MARKS = frozenset[str]().union(*(marks for marks, _ in CONVENTIONS[1:]))


def activity_of(span: Span) -> Activity:
    """Work out what a span means, by each convention that it follows."""
    activity = Activity(span)
    keys = span.attributes.keys()
    # Most spans follow only the first convention, and one test rules out all the others.
    conventions = CONVENTIONS[:1] if keys.isdisjoint(_OTHER_MARKS) else CONVENTIONS
    for marks, read in conventions:
        if not keys.isdisjoint(marks):
            read(activity)
    if span.events:
        events.read(activity)
    if activity.kind:
        _forget_what_is_hidden(activity)
    elif not genai.is_summary(span):
        activity.unread = unknown.unknown_work(activity)
    if activity.kind == "agent" and "tool.name" in keys:
        activity.unread = ["tool.name"]
    return activity


def _forget_what_is_hidden(activity: Activity) -> None:
    """Treat a scrubbed attribute as absent, and likewise a prompt of which some messages may have been dropped."""
    if activity.kind == "tool":
        if is_scrubbed(activity.args):
            activity.args = None
        if is_scrubbed(activity.result):
            activity.result = UNSET
        return
    if activity.span.dropped and not isinstance(activity.inputs, str):
        activity.inputs = None
    if activity.inputs and is_scrubbed(activity.inputs):
        activity.inputs = None
    if activity.outputs and is_scrubbed(activity.outputs):
        activity.outputs = None
    if activity.query and is_scrubbed(activity.query):
        activity.query = None
    if activity.reply and is_scrubbed(activity.reply):
        activity.reply = None
