"""Cuts files into shards that can be read apart, with each trace whole in one of them.

A trace belongs to the shard in which it first appears. That shard also reads the later lines that hold its spans,
so memory stays flat however far apart they lie.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import IO

from msgspec import Struct, field

from gatewright.traces.formats.detect import decode_file, decode_line, is_session_log, trace_ids_in
from gatewright.traces.formats.plugins import PluginReader, installed_readers, load_readers
from gatewright.traces.sources.files import is_lines, lines_of, open_file, read_whole
from gatewright.traces.sources.remote import file_status
from gatewright.traces.spans import plain_id

SHARD_BYTES = 8 * 2**20
MIN_SHARDS = 4
"""Input of up to this many shards is read as one, because starting processes would cost more than it saves."""
COMPRESSION = 8
"""Roughly how much a gzipped file grows. Reading one means decompressing up to the place, so its shards are larger."""
ID_KEYS = (
    b"traceId",
    b"traceID",
    b"trace_id",
    b"ai.operation.id",
    b"OperationId",
    b"operation_Id",
    b"TraceId",
    b"context.trace_id",
)
"""The keys under which the built-in formats keep a trace's id."""
ID_PATTERNS = [re.compile(b'"' + re.escape(key) + rb'" ?: ?"([^"]+)"') for key in ID_KEYS]


class Piece(Struct, frozen=True, gc=False):
    """Whole lines of a file; or, without an `end`, all of it."""

    path: str
    start: int = 0
    end: int | None = None
    line: int = 1


class Shard(Struct, gc=False):
    """What one process reads at a time."""

    pieces: list[Piece] = []
    folder: str = field(default_factory=os.getcwd)
    """The folder that relative paths start from. Another process has its own current folder."""
    borrowed: list[Piece] = []
    """Pieces of other shards, from which only the traces in `wanted` are read."""
    wanted: set[str] = set()
    skipped: set[str] = set()
    """The traces in this shard's own pieces that belong to an earlier shard."""
    readers: dict[str, str] = {}
    """The plugins to read with, and the package of each. A worker that lacks one must not read without it."""


def plan_shards(pieces: list[Piece]) -> list[Shard]:
    """Divide the pieces among shards of about `SHARD_BYTES` each."""
    installed = installed_readers()
    readers = load_readers(installed)
    if sum(map(_size, pieces)) <= MIN_SHARDS * SHARD_BYTES:
        return [Shard(pieces, readers=installed)]
    shards = [Shard(readers=installed)]
    size = 0
    owners: dict[int, Shard] = {}  # By the hash of a trace's id, which takes less memory than the id.
    for whole in pieces:
        limit = SHARD_BYTES * _growth(whole)
        for piece, length, ids in _scan(whole, readers):
            if size >= limit:
                shards.append(Shard(readers=installed))
                size = 0
            shard = shards[-1]
            size += length
            _extend(shard.pieces, piece)
            for trace_id in ids:
                owner = owners.setdefault(hash(trace_id), shard)
                if owner is not shard:
                    shard.skipped.add(trace_id)
                    owner.wanted.add(trace_id)
                    _extend(owner.borrowed, piece)
    return shards


def lines_in(piece: Piece, file: IO[bytes], path: Path) -> Iterator[tuple[Piece, bytes]]:
    """Yield each line of a piece, after the piece that is that line alone."""
    start = file.seek(piece.start)
    for number, line in enumerate(lines_of(file, path), piece.line):
        end = start + len(line)
        yield Piece(piece.path, start, end, number), line
        if piece.end is not None and end >= piece.end:
            return
        start = end


def _growth(piece: Piece) -> int:
    return COMPRESSION if piece.path.endswith(".gz") else 1


def _size(piece: Piece) -> int:
    if piece.end is not None:
        return piece.end - piece.start
    return file_status(Path(piece.path)).size * _growth(piece)


def _extend(pieces: list[Piece], piece: Piece) -> None:
    """Add a piece to a list, as part of the last one if the two touch."""
    last = pieces[-1] if pieces else None
    if last is None or last.path != piece.path or (last.end is not None and last.end < piece.start):
        pieces.append(piece)
    else:
        pieces[-1] = Piece(last.path, last.start, piece.end, last.line)


def _scan(whole: Piece, readers: list[PluginReader]) -> Iterator[tuple[Piece, int, set[str]]]:
    """Yield each line of a piece, or all of a file that is read whole, with its length and the traces that it names."""
    path = Path(whole.path)
    by_line = is_lines(path)
    # Only a plugin knows where its format keeps a trace's id, and a session's calls may mention other traces' ids.
    must_decode = bool(readers) or (by_line and is_session_log(path))
    with open_file(path) as file:
        if not by_line:
            data = read_whole(file, path)
            yield whole, len(data), trace_ids_in(decoded for _, decoded in decode_file(data, path, readers))
            return
        finder = _IdFinder()
        for piece, line in lines_in(whole, file, path):
            ids = trace_ids_in(decode_line(line, readers)) if must_decode else finder.trace_ids(line)
            if not ids and b'traceId\\"' in line:  # CloudWatch's log events hold their records as text.
                ids = trace_ids_in(decode_line(line, readers))
            yield piece, len(line), ids


class _IdFinder:
    """Finds the trace ids in a line without decoding it. The key that worked last is tried first."""

    def __init__(self) -> None:
        self._pattern = ID_PATTERNS[0]

    def trace_ids(self, line: bytes) -> set[str]:
        ids = self._pattern.findall(line)
        if not ids and (b"race" in line or b"peration" in line):  # Each of `ID_KEYS` holds one of these.
            self._pattern = next((pattern for pattern in ID_PATTERNS if pattern.search(line)), self._pattern)
            ids = self._pattern.findall(line)
        return {plain_id(value.decode(errors="replace")) for value in set(ids)}
