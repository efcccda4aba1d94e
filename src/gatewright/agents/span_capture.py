"""Captures the OpenTelemetry spans of an instrumented Python agent, trial by trial, so that it needs no adapter."""

import functools
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from gatewright.runs import Run
from gatewright.traces.reader import read_trace
from gatewright.traces.spans import Event, Span

_trial: ContextVar[list[Any] | None] = ContextVar("trial_spans", default=None)


@contextmanager
def capturing() -> Iterator[list[Any]]:
    """The spans that start in this context. They are taken as they start, so one that never ends is seen too."""
    if "opentelemetry.trace" in sys.modules:
        _install()
    spans: list[Any] = []
    token = _trial.set(spans)
    try:
        yield spans
    finally:
        _trial.reset(token)


def run_in(spans: list[Any]) -> Run | None:
    runs = read_trace([_plain(span) for span in spans], []).runs if spans else []
    for later in runs[1:]:
        runs[0].messages += later.messages
    return runs[0] if runs else None


@functools.cache
def _install() -> None:
    """On the user's own tracer provider. If they have set none, on one that exports nothing."""
    from opentelemetry import trace
    from opentelemetry.sdk.trace import SpanProcessor, TracerProvider

    class Capture(SpanProcessor):
        def on_start(self, span: Any, parent_context: Any = None) -> None:
            if (spans := _trial.get()) is not None:
                spans.append(span)

    if isinstance(trace.get_tracer_provider(), trace.ProxyTracerProvider):
        trace.set_tracer_provider(TracerProvider())
    if add := getattr(trace.get_tracer_provider(), "add_span_processor", None):
        add(Capture())


def _plain(span: Any) -> Span:
    return Span(
        trace_id=f"{span.context.trace_id:032x}",
        id=f"{span.context.span_id:016x}",
        parent=f"{span.parent.span_id:016x}" if span.parent else None,
        name=span.name,
        start=span.start_time,
        end=span.end_time or time.time_ns(),
        attributes=dict(span.attributes),
        events=[Event(event.name, dict(event.attributes or {})) for event in span.events],
        error=span.status.description or "error"
        if not span.status.is_ok
        else None
        if span.end_time
        else "It did not end.",
    )
