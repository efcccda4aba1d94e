"""Finds what a line or a whole file holds: spans, recorded runs, or a problem that quotes none of it."""

import codecs
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from gatewright.errors import InputError, quoted
from gatewright.runs import Json, JsonObject, Run
from gatewright.runs.json_values import decode_json
from gatewright.store.text import decode
from gatewright.traces.formats import (
    appinsights,
    claude,
    cloudwatch,
    inspect_ai,
    jaeger,
    langfuse,
    langsmith,
    mlflow,
    otlp,
    phoenix,
    sdk,
)
from gatewright.traces.formats.plain import is_message, is_plain, read_plain
from gatewright.traces.formats.plugins import PluginReader
from gatewright.traces.formats.tau import is_tau, is_tau2, read_tau, read_tau2
from gatewright.traces.sources.files import ARCHIVE_SUFFIX, BINARY_SUFFIXES, documents, lines_of, open_file, suffix_of
from gatewright.traces.spans import Span

Decoded = list[Span] | Run | str
"""What a record holds: spans, one recorded run, or the text of a problem."""
SPAN_FORMATS: tuple[Callable[[JsonObject], Iterable[Span] | None], ...] = (
    otlp.spans,
    jaeger.spans,
    appinsights.spans,
    langfuse.spans,
    langsmith.spans,
    phoenix.spans,
    sdk.spans,
    cloudwatch.spans,
    claude.spans,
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


def decode_line(line: bytes, readers: Sequence[PluginReader]) -> Iterable[Decoded]:
    line = line.removeprefix(codecs.BOM_UTF8)
    if not readers and line.startswith((b'{"resourceSpans"', b'{"resourceLogs"')):
        with suppress(ValueError, RecursionError):  # The slower way mends an odd value, or says what is wrong.
            return (otlp.from_json(line),)
    try:
        return _decode_document(decode_json(line), readers) if line.strip() else ()
    except (ValueError, RecursionError) as error:
        return (f"This is not valid JSON in UTF-8, or is cut off ({str(error)[:100]}). Mend or remove it.",)


def decode_file(data: bytes, path: Path, readers: Sequence[PluginReader]) -> Iterator[tuple[int, Decoded]]:
    """Yield what a file that is read whole holds, each thing after the line on which it starts."""
    suffix = suffix_of(path)
    try:
        if suffix in BINARY_SUFFIXES:
            yield 1, otlp.from_protobuf(data)
        elif suffix == ARCHIVE_SUFFIX:
            yield from ((1, decoded) for decoded in inspect_ai.read_archive(data))
        elif suffix == ".csv":
            yield 1, appinsights.from_csv(decode(data, path)) or "This is not a CSV export of Application Insights."
        else:
            yield from _decode_text(decode(data, path), readers)
    except InputError as error:
        yield error.line or 1, error.problem
    except MALFORMED as error:
        yield 1, f"This {suffix} file is damaged ({type(error).__name__}). Export it again."


def is_session_log(path: Path) -> bool:
    """Say whether a file of lines is a Claude session's log, in which a line means little without those before it."""
    with open_file(path) as file, suppress(*MALFORMED):
        first = next((line for line in lines_of(file, path) if line.strip()), b"").removeprefix(codecs.BOM_UTF8)
        return b'"type"' in first and claude.spans(decode_json(first)) is not None
    return False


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
    if not isinstance(document, list):
        return _decode_object(document, readers)
    if _is_conversation(document):
        return _decode_object({"messages": document}, readers)
    return [decoded for item in document for decoded in _decode_item(item, readers)]


def _decode_item(item: Json, readers: Sequence[PluginReader]) -> list[Decoded]:
    if isinstance(item, list) and _is_conversation(item):
        item = {"messages": item}
    return _decode_object(item, readers)


def _is_conversation(items: list[Json]) -> bool:
    """Say whether a list is one run's messages. A later item of an unknown form is for the reader of messages."""
    if not (items and isinstance(items[0], dict)):
        return False
    return is_message(items[0]) and items[0].keys().isdisjoint(("traceId", "subtype", "sessionId"))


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
        items = (
            cloudwatch.wrapped_records(document)
            or document.get("spans")
            or document.get("data")
            or document.get("traces")
        )
    except MALFORMED as error:
        return [f"This export is not in the form that it seems to have ({type(error).__name__})."]
    if isinstance(items, list) and items:
        return [decoded for item in items for decoded in _decode_object(item, readers)]
    kind = _apparent_kind(document)
    return [f"This is not a run or a span, but {kind}. A recorded run needs `messages`, or `query` and `response`."]


def _read_built_in(document: JsonObject) -> list[Decoded] | None:
    """Read a document in the first built-in format that it is in. Return None if it is in none."""
    if traced := mlflow.spans(document):  # This comes first, because MLflow's rows have a `response` too.
        return [traced]
    if is_plain(document):
        return [read_plain(document)]
    if is_tau(document):
        return [read_tau(document)]
    if is_tau2(document):
        return list(read_tau2(document))
    if inspect_ai.is_log(document):
        return list(inspect_ai.read_log(document))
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
