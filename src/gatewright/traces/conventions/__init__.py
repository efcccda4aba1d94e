"""Conventions: each fills in what it knows of a span's activity, and leaves alone what an earlier one found."""

from collections.abc import Callable

from gatewright.traces.conventions import adk, events, exports, genai, openinference, openllmetry, vercel
from gatewright.traces.spans import Activity, Span

CONVENTIONS: tuple[tuple[frozenset[str], Callable[[Activity], None]], ...] = tuple(
    (convention.MARKS, convention.read) for convention in (genai, adk, openinference, openllmetry, vercel, exports)
)
"""A convention is asked only about spans that have one of its marking attributes."""
_OTHER_MARKS = frozenset[str]().union(*(marks for marks, _ in CONVENTIONS[1:]))


def activity_of(span: Span) -> Activity:
    activity = Activity(span)
    keys = span.attributes.keys()
    for marks, read in CONVENTIONS[:1] if keys.isdisjoint(_OTHER_MARKS) else CONVENTIONS:
        if not keys.isdisjoint(marks):
            read(activity)
    if span.events:
        events.read(activity)
    return activity
