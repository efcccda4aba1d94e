"""A line or a whole file to what it holds: spans, recorded runs, or a problem that quotes none of it."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from gatewright.errors import InputError, quoted
from gatewright.runs import Run
from gatewright.store.text import decode
from gatewright.traces.formats import appinsights, jaeger, langfuse, langsmith, otlp, sdk
from gatewright.traces.formats.plain import is_plain, read_plain
from gatewright.traces.formats.tau import is_tau, is_tau2, read_tau, read_tau2
from gatewright.traces.sources.files import BINARY_SUFFIXES, documents, suffix_of
from gatewright.traces.spans import Span

Decoded = list[Span] | Run | str
"""Text is a problem."""
SPAN_FORMATS: tuple[Callable[[dict[str, Any]], Iterable[Span] | None], ...] = (
    otlp.spans,
    jaeger.spans,
    appinsights.spans,
    langfuse.spans,
    langsmith.spans,
    sdk.spans,
)
"""Each takes a JSON document and gives its spans, or None if the document is not in its format."""
MALFORMED = (ValueError, TypeError, KeyError, AttributeError, IndexError, OverflowError, RecursionError)
OTHER_KINDS = {
    "resourceMetrics": "OTLP metrics",
    "query": "a case with no answer",
    "scenario": "a list of expectations",
}

_decode = msgspec.json.Decoder().decode


def in_line(line: bytes) -> Iterable[Decoded]:
    line = line.removeprefix(codecs.BOM_UTF8)
    try:
        if line.startswith((b'{"resourceSpans"', b'{"resourceLogs"')):
            return (otlp.from_json(line),)
        return _in_document(_decode(line)) if line.strip() else ()
    except (ValueError, RecursionError) as error:
        if b"NaN" in line or b"Infinity" in line:  # Python writes them, though JSON has neither.
            lenient = re.sub(rb'("(?:\\.|[^"\\])*")|-?Infinity|NaN', lambda found: found[1] or b"null", line)
            if lenient != line:
                return in_line(lenient)
        return (f"This is not valid JSON in UTF-8, or is cut off ({str(error)[:100]}). Mend or remove it.",)


def in_file(data: bytes, path: Path) -> Iterator[tuple[int, Decoded]]:
    suffix = suffix_of(path)
    try:
        if suffix in BINARY_SUFFIXES:
            yield 1, otlp.from_protobuf(data)
        elif suffix == ".csv":
            yield 1, appinsights.from_csv(decode(data, path)) or "This is not a CSV export of Application Insights."
        else:
            for line, document in documents(decode(data, path)):
                problem = (
                    isinstance(document, ValueError) and f"This is not valid JSON ({document}). Mend or remove it."
                )
                yield from ((line, found) for found in ([problem] if problem else _in_document(document)))
    except InputError as error:
        yield error.line or 1, error.problem
    except MALFORMED as error:
        yield 1, f"This {suffix} file is damaged ({type(error).__name__}). Export it again."


def trace_ids(data: bytes, path: Path) -> set[str]:
    return {span.trace_id for _, found in in_file(data, path) if isinstance(found, list) for span in found}


def _in_document(document: Any) -> list[Decoded]:
    if isinstance(document, list):
        return [found for item in document for found in _in_object(item)]
    return _in_object(document)


def _in_object(document: Any) -> list[Decoded]:
    if not isinstance(document, dict):
        return [f"This is not a run or a span, but a JSON {type(document).__name__}."]
    try:
        if is_plain(document):
            return [read_plain(document)]
        if is_tau(document) or is_tau2(document):
            return [read_tau(document)] if is_tau(document) else list(read_tau2(document))
        for read_spans in SPAN_FORMATS:
            if (spans := read_spans(document)) is not None:
                return [list(spans)]
    except MALFORMED as error:
        return [f"This export is not in the form that it seems to have ({type(error).__name__})."]
    if isinstance(inner := document.get("spans") or document.get("data"), list) and inner:
        return [found for item in inner for found in _in_object(item)]
    keys = ", ".join(key for key in list(document)[:6] if key.isidentifier())
    seems = next(
        (kind for key, kind in OTHER_KINDS.items() if key in document), f"an object with the keys {quoted(keys)}"
    )
    return [f"This is not a run or a span, but {seems}. A recorded run needs `messages`, or `query` and `response`."]
