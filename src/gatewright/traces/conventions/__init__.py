"""The conventions by which frameworks name a span's attributes, one module for each.

A convention's `read` fills in what it knows of an activity, and leaves alone what an earlier one filled in.
`MARKS` holds the attributes by which its spans are recognised.
"""

from collections.abc import Callable

from gatewright.traces.conventions import adk, events, exports, genai, openinference, openllmetry, vercel
from gatewright.traces.spans import Activity, Span

CONVENTIONS: tuple[tuple[frozenset[str], Callable[[Activity], None]], ...] = tuple(
    (convention.MARKS, convention.read) for convention in (genai, adk, openinference, openllmetry, vercel, exports)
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
    return activity
