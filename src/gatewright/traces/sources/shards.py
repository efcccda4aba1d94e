"""Cuts files into shards that can be read apart, with each trace whole in one of them.

A trace belongs to the shard in which it first appears. That shard also reads the later lines that hold its spans,
so memory stays flat however far apart they lie.
"""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from msgspec import Struct, field

from gatewright.traces.formats.detect import trace_ids
from gatewright.traces.sources.files import is_lines, lines_of, opened, read_whole
from gatewright.traces.sources.remote import size_and_stamp
from gatewright.traces.spans import plain_id

SHARD_BYTES = 8 * 2**20
MIN_SHARDS = 4
"""With fewer, starting processes costs more than it saves."""
COMPRESSION = 8
"""Roughly how much a gzipped file grows. Reading one means decompressing up to the place, so its shards are larger."""
ID_KEYS = (b"traceId", b"traceID", b"trace_id", b"ai.operation.id", b"OperationId", b"operation_Id", b"TraceId")
ID_PATTERNS = {key: re.compile(b'"' + re.escape(key) + rb'" ?: ?"([^"]+)"') for key in ID_KEYS}


class Piece(Struct, frozen=True, gc=False):
    """Whole lines of a file; or, without an `end`, all of it."""

    path: str
    start: int = 0
    end: int | None = None
    line: int = 1


class Shard(Struct, gc=False):
    pieces: list[Piece] = []
    folder: str = field(default_factory=os.getcwd)
    """What relative paths start from. Another process has its own current folder."""
    borrowed: list[Piece] = []
    """Pieces of other shards, from which only the traces in `wanted` are read."""
    wanted: set[str] = set()
    skipped: set[str] = set()
    """Traces in its own pieces that belong to an earlier shard."""


def plan_shards(pieces: list[Piece]) -> list[Shard]:
    if sum(map(_size, pieces)) <= MIN_SHARDS * SHARD_BYTES:
        return [Shard(pieces)]
    shards, size = [Shard()], 0
    owners: dict[int, Shard] = {}
    for whole in pieces:
        limit = SHARD_BYTES * (COMPRESSION if whole.path.endswith(".gz") else 1)
        for piece, length, ids in _scan(whole):
            if size >= limit:
                shards.append(Shard())
                size = 0
            shard, size = shards[-1], size + length
            _extend(shard.pieces, piece)
            for trace_id in ids:
                if (owner := owners.setdefault(hash(trace_id), shard)) is not shard:
                    shard.skipped.add(trace_id)
                    owner.wanted.add(trace_id)
                    _extend(owner.borrowed, piece)
    return shards


def _size(piece: Piece) -> int:
    if piece.end is not None:
        return piece.end - piece.start
    return size_and_stamp(Path(piece.path))[0] * (COMPRESSION if piece.path.endswith(".gz") else 1)


def _extend(pieces: list[Piece], piece: Piece) -> None:
    last = pieces[-1] if pieces else None
    if last is None or last.path != piece.path or (last.end is not None and last.end < piece.start):
        pieces.append(piece)
    else:
        pieces[-1] = Piece(last.path, last.start, piece.end, last.line)


def _scan(piece: Piece) -> Iterator[tuple[Piece, int, set[str]]]:
    """Each line with its length and the traces that it names, found without decoding it."""
    path = Path(piece.path)
    if not is_lines(path):
        with opened(path) as file:
            data = read_whole(file, path)
        yield piece, len(data), trace_ids(data, path)
        return
    with opened(path) as file:
        start, pattern = file.seek(piece.start), ID_PATTERNS[ID_KEYS[0]]
        for number, line in enumerate(lines_of(file, path), piece.line):
            if piece.end is not None and start >= piece.end:
                return
            if not (ids := pattern.findall(line)) and (b"race" in line or b"peration" in line):
                pattern = next((other for other in ID_PATTERNS.values() if other.search(line)), pattern)
                ids = pattern.findall(line)
            found = {plain_id(value.decode(errors="replace")) for value in set(ids)}
            yield Piece(piece.path, start, start + len(line), number), len(line), found
            start += len(line)
