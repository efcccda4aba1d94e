"""Files as a source of traces. They may grow and rotate: a file is known by its first line, whatever its name."""

import hashlib
import math
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import IO

from msgspec.structs import replace

from gatewright.errors import InputError
from gatewright.runs import Run, digest
from gatewright.runs.json_values import decode_json
from gatewright.traces.formats.detect import is_session_log
from gatewright.traces.formats.plugins import installed_readers, load_readers
from gatewright.traces.reader import Mapper, Trace, TraceBatch, read_runs, read_shards
from gatewright.traces.sources.base import FileRange, Mark, ReadPosition
from gatewright.traces.sources.files import LARGEST, OnProblem, expand, files_digest, is_lines, open_file
from gatewright.traces.sources.remote import file_status
from gatewright.traces.sources.shards import Piece, plan_shards

MAX_BYTES = 2**29
"""How many bytes of new lines one `read_new` takes. A longer backlog takes several, so that memory stays flat."""
TAIL_BYTES = 2**14
"""How many bytes before a mark are hashed, to see whether the file was written again."""
BLOCK_BYTES = 2**22


class FileSource:
    """The `TraceSource` for files, folders and globs, on disk or in an object store."""

    def __init__(self, paths: Sequence[Path], mapper: Mapper) -> None:
        self._paths, self._mapper = paths, mapper
        self._files: dict[str, Path] = {}
        """The files that are there now, by fingerprint."""
        self._fingerprints: dict[str, str] = {}
        """The fingerprint of each file, by its path."""
        self.has_backlog = False

    def read_all(self, on_problem: OnProblem, *, since: datetime | None, last_read: datetime | None) -> Iterator[Run]:
        return read_runs(self._paths, on_problem, self._mapper)

    def read_new(self, position: ReadPosition, now: float) -> Iterator[TraceBatch]:
        new = self._advance(position)
        starts = {piece.path: piece.start for piece in new}

        def is_new(piece: Piece) -> bool:
            return piece.start >= starts.get(piece.path, math.inf)

        waiting = self._pieces(place for trace in position.waiting.values() for place in trace.places)
        pieces = sorted([*(piece for piece in waiting if not is_new(piece)), *new], key=_file_order)
        for batch in read_shards(plan_shards(pieces), self._mapper):
            traces = [
                trace for trace in _traces_in(batch) if trace.id in position.waiting or any(map(is_new, trace.pieces))
            ]
            yield TraceBatch(traces=traces, problems=batch.problems)

    def ranges_of(self, trace: Trace) -> list[FileRange]:
        return [(self._fingerprints[piece.path], piece.start, piece.end, piece.line) for piece in trace.pieces]

    def read_again(self, wanted: Mapping[str, list[FileRange]], now: float) -> list[Trace]:
        shards = plan_shards(self._pieces(place for places in wanted.values() for place in places))
        return [trace for batch in read_shards(shards, None) for trace in _traces_in(batch) if trace.id in wanted]

    def check(self) -> str:
        load_readers(installed_readers())
        return f"{len(expand(self._paths))} files."

    def _advance(self, position: ReadPosition) -> list[Piece]:
        """Return what is new in each file, and move the position's marks past it."""
        self._find_files(position)
        position.files = {key: mark for key, mark in position.files.items() if key in self._files}
        offsets = {fingerprint: mark.offset for fingerprint, mark in position.files.items()}
        unread = sum(max(0, _size(path) - offsets.get(fingerprint, 0)) for fingerprint, path in self._files.items())
        share = min(1, MAX_BYTES / max(unread, 1))
        self.has_backlog = False
        pieces = [self._new_piece(position, fingerprint, path, share) for fingerprint, path in self._files.items()]
        return [piece for piece in pieces if piece]

    def _pieces(self, places: Iterable[FileRange]) -> list[Piece]:
        """Return the piece at each place, once, if its file is still there."""
        pieces = {
            Piece(str(self._files[fingerprint]), start, end, line)
            for fingerprint, start, end, line in places
            if fingerprint in self._files
        }
        return sorted(pieces, key=_file_order)

    def _find_files(self, position: ReadPosition) -> None:
        unchanged = {mark.stamp: fingerprint for fingerprint, mark in position.files.items()}
        self._files.clear()
        # Among copies of one file, the longest comes last and wins.
        for path in sorted(expand(self._paths), key=_size):
            if fingerprint := unchanged.get(_stamp(path)) or _fingerprint(path):
                self._files[fingerprint] = path
                self._fingerprints[str(path)] = fingerprint

    def _new_piece(self, position: ReadPosition, fingerprint: str, path: Path, share: float) -> Piece | None:
        """Return up to a share of what is new in one file, and move the file's mark past it."""
        mark = position.files.get(fingerprint)
        stamp = _stamp(path)
        if mark and mark.stamp == stamp:
            return None
        if not is_lines(path):
            position.files[fingerprint] = Mark(offset=_size(path), line=1, tail="", stamp=stamp)
            return None if mark else Piece(str(path))
        try:
            piece, reached_end = _unread(path, mark, share)
            end = piece.end or 0
            position.files[fingerprint] = Mark(
                offset=end,
                line=piece.line + _count_lines(path, piece),
                tail=_tail_digest(path, end),
                stamp=stamp if reached_end else "",
            )
        except InputError:
            if path.suffix != ".gz":
                raise
            return None  # It is still being written.
        if not reached_end:
            self.has_backlog = True
        if piece.start == piece.end:
            return None
        # A session's turns are told apart by their number, so its log is read from the start each time.
        return Piece(piece.path, 0, piece.end) if piece.start and is_session_log(path) else piece


def _traces_in(batch: TraceBatch) -> list[Trace]:
    return [*batch.traces, *map(_as_trace, batch.recorded, batch.recorded_pieces)]


def _as_trace(run: Run, piece: Piece) -> Trace:
    """Make a trace of a recorded run. Its id comes from the run's content, because runs may share a trace id."""
    content = [run.case_id, run.trial, run.time, run.messages]
    identity = replace(run, source=None) if run.trace_id else [*content, run.source and run.source.line]
    trace_id = digest(identity)[:32]
    run.trace_id = run.trace_id or trace_id
    return Trace(trace_id, [run], has_root=True, pieces=[piece], is_recorded=True)


def _file_order(piece: Piece) -> tuple[str, int]:
    return piece.path, piece.start


def _size(path: Path) -> int:
    return file_status(path).size


def _stamp(path: Path) -> str:
    return file_status(path).stamp


def _fingerprint(path: Path) -> str | None:
    """Hash a file's first line, or all of a file that is read whole. Return None until the first line is whole."""
    with suppress(InputError), open_file(path) as file:
        if not is_lines(path):
            return files_digest([path])[:20]
        line = file.readline(LARGEST)
        while line.isspace():
            line = file.readline(LARGEST)
        return hashlib.sha256(line.strip()).hexdigest()[:20] if _is_whole(line) else None
    if path.suffix != ".gz":
        is_lines(path)  # Raises the error again: only a compressed file may be unreadable for a while.
    return None


def _is_whole(line: bytes) -> bool:
    """Say whether a line is fully written: it has its line break, or else it is valid JSON."""
    with suppress(ValueError, RecursionError):
        return line.endswith(b"\n") or decode_json(line) is not None
    return False


def _unread(path: Path, mark: Mark | None, share: float) -> tuple[Piece, bool]:
    """Return the whole lines after the mark, up to a share of them, and whether that is all of them."""
    start, line = 0, 1
    if mark and _tail_digest(path, mark.offset) == mark.tail:
        start, line = mark.offset, mark.line
    with open_file(path) as file:
        size = file.seek(0, os.SEEK_END)
        if share < 1 and path.suffix != ".gz":
            file.seek(start + int((size - start) * share))
            if file.readline().endswith(b"\n") and file.tell() < size:
                return Piece(str(path), start, file.tell(), line), False
        last_line = _after_last_break(file, start, size)
    end = size if _is_whole(last_line) else size - len(last_line)  # A half-written line waits.
    return Piece(str(path), start, end, line), True


def _after_last_break(file: IO[bytes], start: int, size: int) -> bytes:
    """Return what follows a file's last line break, looking back no further than `start`."""
    offset = size
    ending = b""
    while b"\n" not in ending and offset > start:
        offset = file.seek(max(start, offset - BLOCK_BYTES))
        ending = file.read(size - offset)
    return ending.rpartition(b"\n")[2]


def _count_lines(path: Path, piece: Piece) -> int:
    with open_file(path) as file:
        file.seek(piece.start)
        end = piece.end or 0
        return sum(
            file.read(min(BLOCK_BYTES, end - start)).count(b"\n") for start in range(piece.start, end, BLOCK_BYTES)
        )


def _tail_digest(path: Path, offset: int) -> str:
    with open_file(path) as file:
        file.seek(max(0, offset - TAIL_BYTES))
        return hashlib.sha256(file.read(min(offset, TAIL_BYTES))).hexdigest()[:16]
