"""Captures the OpenTelemetry spans of an instrumented Python agent, trial by trial, so that it needs no adapter."""

import functools
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TYPE_CHECKING

from gatewright.runs import Run
from gatewright.traces.reader import read_trace
from gatewright.traces.spans import Event, Span

if TYPE_CHECKING:
    from opentelemetry.context import Context
    from opentelemetry.sdk.trace import ReadableSpan

_trial_spans: ContextVar["list[ReadableSpan] | None"] = ContextVar("trial_spans", default=None)


@contextmanager
def capturing_spans() -> Iterator["list[ReadableSpan]"]:
    """Collect the spans that start in this context. They are taken as they start, so one that never ends is seen."""
    if "opentelemetry.trace" in sys.modules:
        _install_processor()
    spans: list[ReadableSpan] = []
    token = _trial_spans.set(spans)
    try:
        yield spans
    finally:
        _trial_spans.reset(token)


def run_from_spans(spans: "list[ReadableSpan]") -> Run | None:
    """Read captured spans as one run, or return None if they show no agent at work."""
    if not spans:
        return None
    runs = read_trace([_convert_span(span) for span in spans], []).runs
    for later in runs[1:]:
        runs[0].messages += later.messages
        runs[0].mark_unread(later.unread)
    return runs[0] if runs else None


@functools.cache
def _install_processor() -> None:
    """Listen on the user's own tracer provider. If they have set none, set one that exports nothing."""
    from opentelemetry import trace
    from opentelemetry.sdk.trace import SpanProcessor, TracerProvider

    class Capture(SpanProcessor):
        def on_start(self, span: "ReadableSpan", parent_context: "Context | None" = None) -> None:
            spans = _trial_spans.get()
            if spans is not None:
                spans.append(span)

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
