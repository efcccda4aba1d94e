"""Captures the OpenTelemetry spans of an instrumented Python agent, trial by trial, so that it needs no adapter."""

import functools
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from gatewright.runs import Run
from gatewright.traces.conventions import activity_of
from gatewright.traces.formats.detect import MALFORMED
from gatewright.traces.reader import read_trace
from gatewright.traces.spans import Event, Span

if TYPE_CHECKING:
    from opentelemetry.context import Context
    from opentelemetry.sdk.trace import ReadableSpan

INCOMPLETE = "a trace that does not show every call"
UNATTRIBUTED = (
    "spans from a thread that has no trial's context "
    "(start its work with asyncio.to_thread or contextvars.copy_context().run)"
)


@dataclass(eq=False)
class TrialSpans:
    """The spans that started while an agent answered."""

    own: "dict[int, ReadableSpan]" = field(default_factory=dict)
    """The spans that are known to be this trial's, by id."""
    strays: "list[tuple[ReadableSpan, bool]]" = field(default_factory=list)
    """The spans of no known trial, each with whether this was the only one running. Their attributes may come later."""


_trial: ContextVar[TrialSpans | None] = ContextVar("trial_spans", default=None)
_is_gates_context = ContextVar("is_gates_context", default=False)
_running: list[TrialSpans] = []
_lock = threading.RLock()


def mark_gates_context() -> None:
    """Mark this context and its copies, so that the spans of hooks and probes are not taken for an agent's strays."""
    _is_gates_context.set(True)


@contextmanager
def capturing_spans() -> Iterator[TrialSpans]:
    """Collect a trial's spans. They are taken as they start, so one that never ends is seen."""
    if "opentelemetry.trace" in sys.modules:
        _install_processor()
    trial = TrialSpans()
    token = _trial.set(trial)
    with _lock:
        _running.append(trial)
    try:
        yield trial
    finally:
        with _lock:
            _running.remove(trial)
        _trial.reset(token)


def run_from_spans(trial: TrialSpans) -> Run | None:
    """Read captured spans as one run, or return None if they show no agent at work.

    Whatever may hide a call is in the run's `unread`.
    """
    with _lock:
        own, strays = list(trial.own.values()), list(trial.strays)
    working = [(span, was_alone) for span, was_alone in strays if _shows_work(_convert_span(span))]
    shared_traces = {span.context.trace_id for span, was_alone in working if not was_alone}
    own_traces = {span.context.trace_id for span, _ in working} - shared_traces
    own += [span for span, _ in strays if span.context.trace_id in own_traces]
    run = _read_as_one([_convert_span(span) for span in own]) if own else None
    if shared_traces:
        run = run or Run()
        run.mark_unread([UNATTRIBUTED])
    return run


def _read_as_one(spans: list[Span]) -> Run | None:
    runs = read_trace(spans, []).runs
    if not runs:
        return None
    run = runs[0]
    for later in runs[1:]:
        run.messages += later.messages
        run.mark_unread(later.unread)
    if not run.unread and any(turn.calls is None for turn in runs):
        run.missing = sorted({*run.missing, "calls"})
        if run.unreadable or any(map(_bears_on_calls, spans)):
            run.mark_unread([INCOMPLETE])
    return run


def _shows_work(span: Span) -> bool:
    """Say whether a span is, or seems to be, an agent's, a model's or a tool's."""
    try:
        activity = activity_of(span)
    except MALFORMED:
        return True
    return bool(activity.kind or activity.unread)


def _bears_on_calls(span: Span) -> bool:
    """Say whether a span has a tool or content, or lost some. Spans that only time the models say nothing of calls."""
    activity = activity_of(span)
    return activity.kind == "tool" or bool(activity.kind and (activity.inputs or activity.outputs or span.dropped))


def _attribute(span: "ReadableSpan") -> None:
    """Give a span to its parent's trial, or else its context's. With neither, any running trial may have made it."""
    with _lock:
        parents_trial = next((trial for trial in _running if span.parent and span.parent.span_id in trial.own), None)
        if owner := parents_trial or _trial.get():
            owner.own[span.context.span_id] = span
        elif not _is_gates_context.get():
            for trial in _running:
                trial.strays.append((span, len(_running) == 1))


@functools.cache
def _install_processor() -> None:
    """Listen on the user's own tracer provider. If they have set none, set one that exports nothing."""
    from opentelemetry import trace
    from opentelemetry.sdk.trace import SpanProcessor, TracerProvider

    class Capture(SpanProcessor):
        def on_start(self, span: "ReadableSpan", parent_context: "Context | None" = None) -> None:
            _attribute(span)

    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        trace.set_tracer_provider(TracerProvider())
    if add_processor := getattr(trace.get_tracer_provider(), "add_span_processor", None):
        add_processor(Capture())


def _convert_span(span: "ReadableSpan") -> Span:
    return Span(
        trace_id=f"{span.context.trace_id:032x}",
        id=f"{span.context.span_id:016x}",
        parent=f"{span.parent.span_id:016x}" if span.parent else None,
        name=span.name,
        start=span.start_time or 0,
        end=span.end_time or time.time_ns(),
        attributes=dict(span.attributes or {}),
        events=[Event(event.name, dict(event.attributes or {})) for event in span.events],
        error=_error_of(span),
        dropped=bool(span.dropped_attributes or span.dropped_events),
    )


def _error_of(span: "ReadableSpan") -> str | None:
    if not span.status.is_ok:
        return span.status.description or "error"
    return None if span.end_time else "It did not end."
