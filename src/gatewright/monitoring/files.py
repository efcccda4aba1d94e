"""Follows trace files that grow and rotate. A file is known by its first line, whatever it is called now."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import msgspec

from gatewright.errors import InputError
from gatewright.monitoring.state import FileRange, Mark, WatchState
from gatewright.traces.reader import Mapper, Trace, TraceBatch, read_shards
from gatewright.traces.sources.files import LARGEST, expand, files_digest, is_lines, opened
from gatewright.traces.sources.remote import size_and_stamp
from gatewright.traces.sources.shards import Piece, plan_shards

MAX_BYTES = 2**29
"""Of new lines for one state. A longer backlog takes several, so that memory stays flat."""
TAIL, BLOCK = 2**14, 2**22


class Files:
    def __init__(self, paths: Sequence[Path], mapper: Mapper) -> None:
        self._paths, self._mapper = paths, mapper
        self._found: dict[str, Path] = {}
        self._prints: dict[str, str] = {}
        self.more = False
        """A backlog is left for the next state."""

    def advance(self, state: WatchState, now: float) -> Iterator[TraceBatch]:
        """What is new, and the traces that are waiting. It moves the state's marks."""
        self._survey(state)
        unread = sum(max(0, _size(path) - _offset(state, name)) for name, path in self._found.items())
        share, self.more = min(1, MAX_BYTES / max(unread, 1)), False
        before = {name: _offset(state, name) for name in self._found}
        new = [piece for name, path in self._found.items() if (piece := self._new(state, name, path, share))]
        starts = {piece.path: piece.start for piece in new}
        state.files = {name: mark for name, mark in state.files.items() if name in before}
        old = [
            p
            for p in self._pieces(place for w in state.waiting.values() for place in w.places)
            if p.start < starts.get(p.path, 2**63)
        ]
        pieces = sorted([*old, *new], key=lambda piece: (piece.path, piece.start))
        for found in read_shards(plan_shards(pieces), self._mapper):
            found.traces = [
                trace
                for trace in found.traces
                if trace.id in state.waiting
                or any(piece.start >= starts.get(piece.path, 2**63) for piece in trace.pieces)
            ]
            yield found

    def places(self, trace: Trace) -> list[FileRange]:
        return [(self._prints[piece.path], piece.start, piece.end, piece.line) for piece in trace.pieces]

    def fetch(self, wanted: dict[str, list[FileRange]], now: float) -> list[Trace]:
        """Traces that were read before, as far as their files are still there."""
        shards = plan_shards(self._pieces(place for places in wanted.values() for place in places))
        return [trace for found in read_shards(shards, None) for trace in found.traces if trace.id in wanted]

    def _pieces(self, places: Iterable[FileRange]) -> list[Piece]:
        pieces = {Piece(str(self._found[name]), *rest) for name, *rest in places if name in self._found}  # type: ignore[arg-type]
        return sorted(pieces, key=lambda piece: (piece.path, piece.start))

    def _survey(self, state: WatchState) -> None:
        unchanged = {mark.stamp: name for name, mark in state.files.items()}
        self._found.clear()
        for path in sorted(expand(self._paths), key=_size):  # Of copies, the longest.
            if name := unchanged.get(_stamp(path)) or _fingerprint(path):
                self._found[name], self._prints[str(path)] = path, name

    def _new(self, state: WatchState, name: str, path: Path, share: float) -> Piece | None:
        mark, stamp = state.files.get(name), _stamp(path)
        if mark and mark.stamp == stamp:
            return None
        if not is_lines(path):
            state.files[name] = Mark(_size(path), 1, "", stamp)
            return None if mark else Piece(str(path))
        try:
            piece, reached_end = _unread(path, mark, share)
            state.files[name] = Mark(
                piece.end or 0, piece.line + _count_lines(path, piece), _tail(path, piece.end or 0), stamp * reached_end
            )
        except InputError:
            if path.suffix != ".gz":
                raise
            return None  # It is still being written.
        self.more |= not reached_end
        return piece if piece.start != piece.end else None


def _offset(state: WatchState, name: str) -> int:
    return state.files[name].offset if name in state.files else 0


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
