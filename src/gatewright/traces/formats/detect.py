"""Finds what a line or a whole file holds: spans, recorded runs, or a problem that quotes none of it."""

import codecs
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

import msgspec

from gatewright.errors import InputError, quoted
from gatewright.runs import Json, JsonObject, Run
from gatewright.store.text import decode
from gatewright.traces.formats import appinsights, jaeger, langfuse, langsmith, otlp, sdk
from gatewright.traces.formats.plain import is_plain, read_plain
from gatewright.traces.formats.plugins import PluginReader
from gatewright.traces.formats.tau import is_tau, is_tau2, read_tau, read_tau2
from gatewright.traces.sources.files import BINARY_SUFFIXES, documents, suffix_of
from gatewright.traces.spans import Span

Decoded = list[Span] | Run | str
"""What a record holds: spans, one recorded run, or the text of a problem."""
SPAN_FORMATS: tuple[Callable[[JsonObject], Iterable[Span] | None], ...] = (
    otlp.spans,
    jaeger.spans,
    appinsights.spans,
    langfuse.spans,
    langsmith.spans,
    sdk.spans,
)
"""Each takes a JSON document and gives its spans, or None if the document is not in its format."""
MALFORMED = (ValueError, TypeError, KeyError, AttributeError, IndexError, OverflowError, RecursionError)
"""The errors that reading raises when a document is not in the shape that its format has."""
OTHER_KINDS = {
    "resourceMetrics": "OTLP metrics",
    "query": "a case with no answer",
    "scenario": "a list of expectations",
}
"""What an object that is no run seems to be, by a key that it has."""
STRING_OR_NON_NUMBER = re.compile(rb'("(?:\\.|[^"\\])*")|-?Infinity|NaN')

_decode = msgspec.json.Decoder().decode


def decode_line(line: bytes, readers: Sequence[PluginReader]) -> Iterable[Decoded]:
    line = line.removeprefix(codecs.BOM_UTF8)
    try:
        if not readers and line.startswith((b'{"resourceSpans"', b'{"resourceLogs"')):
            return (otlp.from_json(line),)
        return _decode_document(_decode(line), readers) if line.strip() else ()
    except (ValueError, RecursionError) as error:
        if b"NaN" in line or b"Infinity" in line:  # Python writes them, though JSON has neither.
            with_nulls = STRING_OR_NON_NUMBER.sub(lambda match: match[1] or b"null", line)
            if with_nulls != line:
                return decode_line(with_nulls, readers)
        return (f"This is not valid JSON in UTF-8, or is cut off ({str(error)[:100]}). Mend or remove it.",)


def decode_file(data: bytes, path: Path, readers: Sequence[PluginReader]) -> Iterator[tuple[int, Decoded]]:
    """Yield what a file that is read whole holds, each thing after the line on which it starts."""
    suffix = suffix_of(path)
    try:
        if suffix in BINARY_SUFFIXES:
            yield 1, otlp.from_protobuf(data)
        elif suffix == ".csv":
            yield 1, appinsights.from_csv(decode(data, path)) or "This is not a CSV export of Application Insights."
        else:
            yield from _decode_text(decode(data, path), readers)
    except InputError as error:
        yield error.line or 1, error.problem
    except MALFORMED as error:
        yield 1, f"This {suffix} file is damaged ({type(error).__name__}). Export it again."


def trace_ids_in(contents: Iterable[Decoded]) -> set[str]:
    return {span.trace_id for decoded in contents if isinstance(decoded, list) for span in decoded}


def _decode_text(text: str, readers: Sequence[PluginReader]) -> Iterator[tuple[int, Decoded]]:
    for line, document in documents(text):
        if isinstance(document, ValueError):
            yield line, f"This is not valid JSON ({document}). Mend or remove it."
        else:
            for decoded in _decode_document(document, readers):
                yield line, decoded


def _decode_document(document: Json, readers: Sequence[PluginReader]) -> list[Decoded]:
    if isinstance(document, list):
        return [decoded for item in document for decoded in _decode_object(item, readers)]
    return _decode_object(document, readers)


def _decode_object(document: Json, readers: Sequence[PluginReader]) -> list[Decoded]:
    if not isinstance(document, dict):
        return [f"This is not a run or a span, but a JSON {type(document).__name__}."]
    for reader in readers:  # Plugins come first, because the plain form claims any object with `messages`.
        claimed = reader.read(document)
        if claimed is not None:
            return list(claimed)
    try:
        contents = _read_built_in(document)
        if contents is not None:
            return contents
    except MALFORMED as error:
        return [f"This export is not in the form that it seems to have ({type(error).__name__})."]
    items = document.get("spans") or document.get("data")
    if isinstance(items, list) and items:
        return [decoded for item in items for decoded in _decode_object(item, readers)]
    kind = _apparent_kind(document)
    return [f"This is not a run or a span, but {kind}. A recorded run needs `messages`, or `query` and `response`."]


def _read_built_in(document: JsonObject) -> list[Decoded] | None:
    """Read a document in the first built-in format that it is in. Return None if it is in none."""
    if is_plain(document):
        return [read_plain(document)]
    if is_tau(document):
        return [read_tau(document)]
    if is_tau2(document):
        return list(read_tau2(document))
    for read_spans in SPAN_FORMATS:
        if (spans := read_spans(document)) is not None:
            return [list(spans)]
    return None


def _apparent_kind(document: JsonObject) -> str:
    for key, kind in OTHER_KINDS.items():
        if key in document:
            return kind
    keys = ", ".join(key for key in list(document)[:6] if key.isidentifier())
    return f"an object with the keys {quoted(keys)}"
