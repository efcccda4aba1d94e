"""Files as a source of traces. They may grow and rotate: a file is known by its first line, whatever its name."""

import hashlib
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

import msgspec

from gatewright.errors import InputError
from gatewright.runs import Run, digest
from gatewright.traces.reader import Mapper, Trace, TraceBatch, read_runs, read_shards
from gatewright.traces.sources.base import FileRange, Mark, ReadPosition
from gatewright.traces.sources.files import LARGEST, OnProblem, expand, files_digest, is_lines, opened
from gatewright.traces.sources.remote import size_and_stamp
from gatewright.traces.sources.shards import Piece, plan_shards

MAX_BYTES = 2**29
"""How many bytes of new lines one `read_new` takes. A longer backlog takes several, so that memory stays flat."""
TAIL, BLOCK = 2**14, 2**22


class FileSource:
    def __init__(self, paths: Sequence[Path], mapper: Mapper) -> None:
        self._paths, self._mapper = paths, mapper
        self._files: dict[str, Path] = {}
        """The files that are there now, by fingerprint."""
        self._fingerprints: dict[str, str] = {}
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
        return f"{len(expand(self._paths))} files."

    def _advance(self, position: ReadPosition) -> list[Piece]:
        """Return what is new in each file, and move the position's marks past it."""
        self._find_files(position)
        position.files = {name: mark for name, mark in position.files.items() if name in self._files}
        offsets = {name: mark.offset for name, mark in position.files.items()}
        unread = sum(max(0, _size(path) - offsets.get(name, 0)) for name, path in self._files.items())
        share, self.has_backlog = min(1, MAX_BYTES / max(unread, 1)), False
        return [piece for name, path in self._files.items() if (piece := self._new_piece(position, name, path, share))]

    def _pieces(self, places: Iterable[FileRange]) -> list[Piece]:
        pieces = {
            Piece(str(self._files[name]), start, end, line) for name, start, end, line in places if name in self._files
        }
        return sorted(pieces, key=_file_order)

    def _find_files(self, position: ReadPosition) -> None:
        unchanged = {mark.stamp: name for name, mark in position.files.items()}
        self._files.clear()
        for path in sorted(
            expand(self._paths), key=_size
        ):  # Among copies of one file, the longest comes last and wins.
            if name := unchanged.get(_stamp(path)) or _fingerprint(path):
                self._files[name], self._fingerprints[str(path)] = path, name

    def _new_piece(self, position: ReadPosition, name: str, path: Path, share: float) -> Piece | None:
        mark, stamp = position.files.get(name), _stamp(path)
        if mark and mark.stamp == stamp:
            return None
        if not is_lines(path):
            position.files[name] = Mark(_size(path), 1, "", stamp)
            return None if mark else Piece(str(path))
        try:
            piece, reached_end = _unread(path, mark, share)
            end, next_line = piece.end or 0, piece.line + _count_lines(path, piece)
            position.files[name] = Mark(end, next_line, _tail(path, end), stamp if reached_end else "")
        except InputError:
            if path.suffix != ".gz":
                raise
            return None  # It is still being written.
        self.has_backlog |= not reached_end
        return piece if piece.start != piece.end else None


def _traces_in(batch: TraceBatch) -> list[Trace]:
    return [*batch.traces, *map(_as_trace, batch.recorded, batch.recorded_pieces)]


def _as_trace(run: Run, piece: Piece) -> Trace:
    """A recorded run is known by its content, because several may share a trace id. One with none is given one."""
    content = [run.case_id, run.trial, run.time, run.messages]
    trace_id = digest([run.trace_id, *content] if run.trace_id else [*content, run.source and run.source.line])[:32]
    run.trace_id = run.trace_id or trace_id
    return Trace(trace_id, [run], True, [piece], is_recorded=True)


def _file_order(piece: Piece) -> tuple[str, int]:
    return piece.path, piece.start


def _size(path: Path) -> int:
    return size_and_stamp(path)[0]


def _stamp(path: Path) -> str:
    return size_and_stamp(path)[1]


def _fingerprint(path: Path) -> str | None:
    """None until the first line is whole."""
    with suppress(InputError), opened(path) as file:
        if not is_lines(path):
            return files_digest([path])[:20]
        while (line := file.readline(LARGEST)).isspace():
            pass
        return hashlib.sha256(line.strip()).hexdigest()[:20] if _is_whole(line) else None
    if path.suffix != ".gz":
        is_lines(path)  # Raises the error again: only a compressed file may be unreadable for a while.
    return None


def _is_whole(line: bytes) -> bool:
    with suppress(ValueError, RecursionError):
        return line.endswith(b"\n") or msgspec.json.decode(line, type=msgspec.Raw) is not None
    return False


def _unread(path: Path, mark: Mark | None, share: float) -> tuple[Piece, bool]:
    """The whole lines after the mark, up to a share of them, and whether that is all. A half-written one waits."""
    start, line = (mark.offset, mark.line) if mark and _tail(path, mark.offset) == mark.tail else (0, 1)
    with opened(path) as file:
        size = file.seek(0, 2)
        if share < 1 and path.suffix != ".gz":
            file.seek(start + int((size - start) * share))
            if file.readline().endswith(b"\n") and file.tell() < size:
                return Piece(str(path), start, file.tell(), line), False
        back, last = size, b""
        while b"\n" not in last and back > start:
            back = file.seek(max(start, back - BLOCK))
            last = file.read(size - back)
        last = last.rpartition(b"\n")[2]
    return Piece(str(path), start, size if not last or _is_whole(last) else size - len(last), line), True


def _count_lines(path: Path, piece: Piece) -> int:
    with opened(path) as file:
        file.seek(piece.start)
        end = piece.end or 0
        return sum(file.read(min(BLOCK, end - start)).count(b"\n") for start in range(piece.start, end, BLOCK))


def _tail(path: Path, offset: int) -> str:
    with opened(path) as file:
        file.seek(max(0, offset - TAIL))
        return hashlib.sha256(file.read(min(offset, TAIL))).hexdigest()[:16]
