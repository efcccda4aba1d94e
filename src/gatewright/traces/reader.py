"""Files to runs, whatever their format."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from gatewright.errors import InputError
from gatewright.runs import Run, Source
from gatewright.store.remote import url_of
from gatewright.traces.assembly.stitcher import Stitcher
from gatewright.traces.assembly.trace import has_root, runs_of
from gatewright.traces.formats.detect import MALFORMED, Decoded, in_file, in_line
from gatewright.traces.sources.files import OnProblem, expand, is_lines, lines_of, opened, read_whole
from gatewright.traces.sources.shards import Piece, Shard, plan_shards
from gatewright.traces.spans import Span

CONTENT_OFF = (
    "traces hold no messages, so content capture is off. Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true "
    "(for Microsoft Agent Framework, ENABLE_SENSITIVE_DATA=true); if content goes to log records, give those too."
)


class Trace(Struct, gc=False):
    id: str
    runs: list[Run]
    has_root: bool
    pieces: list[Piece]
    """Where its spans are."""
    is_recorded: bool = False
    """It is one recorded run, which is whole as it stands."""


class TraceBatch(Struct, gc=False):
    recorded: list[Run] = []
    recorded_pieces: list[Piece] = []
    """Where each of the recorded runs is."""
    traces: list[Trace] = []
    problems: list[tuple[str, str, int]] = []


Mapper = Callable[[Callable[[Shard], bytes], list[Shard]], Iterable[bytes]]
"""Runs a function on each shard, perhaps elsewhere, and gives the results in order."""


def read_runs(paths: Iterable[str | Path], on_problem: OnProblem, mapper: Mapper | None = None) -> Iterator[Run]:
    """The runs in the files, each with a `source`. Files given together are read as one.

    A line that cannot be read goes to `on_problem`, and the rest is read. Files with no run at all are an error.
    """
    paths = list(paths)
    held: list[InputError] = []
    seen: Counter[str] = Counter()
    stitcher = Stitcher()
    for found in read_shards(plan_shards([Piece(str(path)) for path in expand(paths)]), mapper):
        held += [InputError(*problem) for problem in found.problems]
        runs = [run for trace in found.traces for run in trace.runs]
        seen.update(runs=len(runs) + len(found.recorded), traces=len(found.traces), blind=sum(map(is_blind, runs)))
        while seen["runs"] and held:
            on_problem(held.pop(0))
        yield from found.recorded
        yield from stitcher.add(runs)
    yield from stitcher.rest()
    if not seen["runs"]:
        other = f" It has {seen['traces']} traces, but no span of an agent, a model or a tool." * bool(seen["traces"])
        raise held[0] if held else InputError(f"There are no runs here, so nothing was evaluated.{other}", paths[0])
    if seen["blind"]:
        on_problem(InputError(f"{seen['blind']} {CONTENT_OFF}", paths[0]))


def is_blind(run: Run) -> bool:
    return "query" in run.missing and "reply" in run.missing and "end" not in run.missing


def read_shards(shards: list[Shard], mapper: Mapper | None) -> Iterator[TraceBatch]:
    if mapper is None or len(shards) == 1:
        return map(read_shard, shards)
    return map(msgspec.json.Decoder(TraceBatch).decode, mapper(_encoded, shards))


def _encoded(shard: Shard) -> bytes:
    return msgspec.json.encode(read_shard(shard))


def read_shard(shard: Shard) -> TraceBatch:
    result = TraceBatch()
    spans: dict[str, list[Span]] = defaultdict(list)
    places: dict[str, dict[Piece, None]] = defaultdict(dict)
    for pieces, is_own in ((shard.pieces, True), (shard.borrowed, False)):
        for piece, line, found in _contents(pieces, shard.folder):
            if isinstance(found, list):
                for span in found:
                    if span.trace_id not in shard.skipped if is_own else span.trace_id in shard.wanted:
                        spans[span.trace_id].append(span)
                        places[span.trace_id][piece] = None
            elif is_own and isinstance(found, str):
                result.problems.append((found, piece.path, line))
            elif is_own and isinstance(found, Run):
                found.source = Source(piece.path, line)
                result.recorded.append(found)
                result.recorded_pieces.append(piece)
    for trace_id in list(spans):
        result.traces.append(read_trace(spans.pop(trace_id), list(places[trace_id])))
    return result


def read_trace(spans: list[Span], pieces: list[Piece]) -> Trace:
    try:
        runs = runs_of(spans)
    except MALFORMED as error:
        problem = f"The trace's spans are not in the form of their convention ({type(error).__name__})."
        runs = [Run(trace_id=spans[0].trace_id, error=problem, unreadable=True, missing=["calls", "reply"])]
    for run in runs if pieces else ():
        run.source = Source(pieces[0].path, pieces[0].line)
    return Trace(spans[0].trace_id, runs, has_root(spans), pieces)


def _contents(pieces: list[Piece], folder: str) -> Iterator[tuple[Piece, int, Decoded]]:
    by_file: dict[str, list[Piece]] = defaultdict(list)
    for piece in pieces:
        by_file[piece.path].append(piece)
    for name, parts in by_file.items():
        path = Path(name) if url_of(name) else Path(folder, name)
        with opened(path) as file:
            if parts[0].end is None and not is_lines(path):
                yield from ((parts[0], line, found) for line, found in in_file(read_whole(file, path), path))
                continue
            for part in parts:
                start = file.seek(part.start)
                for number, line in enumerate(lines_of(file, path), part.line):
                    piece = Piece(name, start, start := start + len(line), number)
                    for found in in_line(line):
                        yield piece, number, found
                    if part.end is not None and start >= part.end:
                        break
