"""Reads the runs in files, whatever their format."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import msgspec
from msgspec import Struct

from gatewright.errors import InputError, quoted
from gatewright.runs import Run, Source
from gatewright.store.remote import url_of
from gatewright.traces.assembly.stitcher import Stitcher
from gatewright.traces.assembly.trace import has_root, runs_of
from gatewright.traces.formats.detect import MALFORMED, Decoded, decode_file, decode_line
from gatewright.traces.formats.plugins import PluginReader, load_readers
from gatewright.traces.sources.files import OnProblem, expand, is_lines, open_file, read_whole
from gatewright.traces.sources.shards import Piece, Shard, lines_in, plan_shards
from gatewright.traces.spans import Span

CONTENT_OFF = (
    "traces hold no messages, so content capture is off. Set OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT=true "
    "(for Microsoft Agent Framework, ENABLE_SENSITIVE_DATA=true); if content goes to log records, give those too."
)
MAX_UNREAD_NAMES = 10


class BlindRuns:
    """Counts the runs that show no messages, to say why: their content was not captured, or was not understood."""

    def __init__(self) -> None:
        self._uncaptured: Counter[str | None] = Counter()
        self._not_understood: Counter[str | None] = Counter()
        """The number of runs of each kind, by their file."""
        self._unread: dict[str, None] = {}

    def add(self, run: Run) -> None:
        counts = self._not_understood if run.unread else self._uncaptured
        counts[run.source.path if run.source else None] += 1
        self._unread.update(dict.fromkeys(run.unread))

    def problems(self) -> list[InputError]:
        """Return a problem for each of the two causes that occurred. It names the first file that has it."""
        names = quoted(", ".join(list(self._unread)[:MAX_UNREAD_NAMES]))
        not_understood = f"traces hold content that is not read: {names}. Record it under the GenAI convention's keys."
        problems = []
        for counts, cause in ((self._not_understood, not_understood), (self._uncaptured, CONTENT_OFF)):
            if counts:
                others = f" They are in this file and {len(counts) - 1} more." if len(counts) > 1 else ""
                problems.append(InputError(f"{counts.total()} {cause}{others}", next(iter(counts))))
        return problems


class Trace(Struct, gc=False):
    """The runs that were made of one trace's spans."""

    id: str
    runs: list[Run]
    has_root: bool
    """The trace's root span has arrived and has ended."""
    pieces: list[Piece]
    """Where the trace's spans are."""
    is_recorded: bool = False
    """The trace stands for one recorded run, which is whole as it stands."""


class TraceBatch(Struct, gc=False):
    """What was read from one shard, or from one query of a service."""

    recorded: list[Run] = []
    recorded_pieces: list[Piece] = []
    """Where each of the recorded runs is."""
    traces: list[Trace] = []
    problems: list[tuple[str, str, int]] = []
    """What could not be read: the problem, the file and the line."""


Mapper = Callable[[Callable[[Shard], bytes], list[Shard]], Iterable[bytes]]
"""A mapper runs a function on each shard, perhaps elsewhere, and gives the results in order."""


def read_runs(paths: Iterable[str | Path], on_problem: OnProblem, mapper: Mapper | None = None) -> Iterator[Run]:
    """Yield the runs in the files, each with a `source`. Files given together are read as one.

    A line that cannot be read goes to `on_problem`, and the rest is read. Files with no run at all are an error.
    """
    paths = list(paths)
    problems: list[InputError] = []
    run_count = trace_count = 0
    blind = BlindRuns()
    stitcher = Stitcher()
    for batch in read_shards(plan_shards([Piece(str(path)) for path in expand(paths)]), mapper):
        problems += [InputError(*problem) for problem in batch.problems]
        traced = [run for trace in batch.traces for run in trace.runs]
        run_count += len(traced) + len(batch.recorded)
        trace_count += len(batch.traces)
        for run in filter(is_blind, traced):
            blind.add(run)
        if run_count:  # Until there is a run, problems are held back: the first may be the error.
            for problem in problems:
                on_problem(problem)
            problems.clear()
        yield from batch.recorded
        yield from stitcher.add(traced)
    yield from stitcher.rest()
    if not run_count:
        raise problems[0] if problems else InputError(_no_runs_message(trace_count), paths[0])
    for problem in blind.problems():
        on_problem(problem)


def _no_runs_message(trace_count: int) -> str:
    message = "There are no runs here, so nothing was evaluated."
    if trace_count:
        message += f" It has {trace_count} traces, but no span of an agent, a model or a tool."
    return message


def is_blind(run: Run) -> bool:
    """Say whether a run ended with neither query nor reply recorded, as happens when content capture is off."""
    return "query" in run.missing and "reply" in run.missing and "end" not in run.missing


def read_shards(shards: list[Shard], mapper: Mapper | None) -> Iterator[TraceBatch]:
    """Read the shards in order: through the mapper, or in this process if there is no mapper or only one shard."""
    if mapper is None or len(shards) == 1:
        return map(read_shard, shards)
    return map(msgspec.json.Decoder(TraceBatch).decode, mapper(_read_shard_as_json, shards))


def _read_shard_as_json(shard: Shard) -> bytes:
    return msgspec.json.encode(read_shard(shard))


def read_shard(shard: Shard) -> TraceBatch:
    """Read a shard's recorded runs and problems, and each trace that belongs to it."""
    readers = load_readers(shard.readers)
    batch = TraceBatch()
    spans: dict[str, list[Span]] = defaultdict(list)
    pieces: dict[str, dict[Piece, None]] = defaultdict(dict)  # The inner dict is an ordered set.

    def keep(kept: list[Span], piece: Piece) -> None:
        for span in kept:
            spans[span.trace_id].append(span)
            pieces[span.trace_id][piece] = None

    for piece, line, decoded in _contents(shard.pieces, shard.folder, readers):
        if isinstance(decoded, list):
            keep([span for span in decoded if span.trace_id not in shard.skipped], piece)
        elif isinstance(decoded, Run):
            decoded.source = Source(piece.path, line)
            batch.recorded.append(decoded)
            batch.recorded_pieces.append(piece)
        else:
            batch.problems.append((decoded, piece.path, line))
    for piece, _, decoded in _contents(shard.borrowed, shard.folder, readers):
        if isinstance(decoded, list):
            keep([span for span in decoded if span.trace_id in shard.wanted], piece)
    for trace_id in list(spans):
        batch.traces.append(read_trace(spans.pop(trace_id), list(pieces[trace_id])))
    return batch


def read_trace(spans: list[Span], pieces: list[Piece]) -> Trace:
    """Make the runs of one trace. Spans that cannot be understood make one run that is marked unreadable."""
    try:
        runs = runs_of(spans)
    except MALFORMED as error:
        problem = f"The trace's spans are not in the form of their convention ({type(error).__name__})."
        runs = [Run(trace_id=spans[0].trace_id, error=problem, unreadable=True, missing=["calls", "reply"])]
    if pieces:
        for run in runs:
            run.source = Source(pieces[0].path, pieces[0].line)
    return Trace(spans[0].trace_id, runs, has_root(spans), pieces)


def _contents(pieces: list[Piece], folder: str, readers: list[PluginReader]) -> Iterator[tuple[Piece, int, Decoded]]:
    """Yield what the pieces hold, each thing after its own piece and its line. Each file is opened once."""
    by_file: dict[str, list[Piece]] = defaultdict(list)
    for piece in pieces:
        by_file[piece.path].append(piece)
    for name, parts in by_file.items():
        path = Path(name) if url_of(name) else Path(folder, name)
        with open_file(path) as file:
            if parts[0].end is None and not is_lines(path):
                for number, decoded in decode_file(read_whole(file, path), path, readers):
                    yield parts[0], number, decoded
                continue
            for part in parts:
                for piece, line in lines_in(part, file, path):
                    for decoded in decode_line(line, readers):
                        yield piece, piece.line, decoded
