"""Containers: each takes a JSON document and gives its spans, or None if the document is not of its kind."""

from collections.abc import Callable, Iterable
from typing import Any

from gatewright.traces.containers import appinsights, jaeger, langfuse, langsmith, otlp, sdk
from gatewright.traces.spans import Span

CONTAINERS: tuple[Callable[[dict[str, Any]], Iterable[Span] | None], ...] = (
    otlp.spans,
    jaeger.spans,
    appinsights.spans,
    langfuse.spans,
    langsmith.spans,
    sdk.spans,
)
