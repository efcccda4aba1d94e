"""Files, folders and globs, and the JSON documents in them."""

import codecs
import gzip
import hashlib
import io
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast

from gatewright.errors import InputError, quoted
from gatewright.runs import Json
from gatewright.runs.json_values import decode_json
from gatewright.store.remote import url_of
from gatewright.traces.sources.remote import matching, open_raw

BINARY_SUFFIXES = (".pb", ".binpb", ".proto", ".protobuf")
ARCHIVE_SUFFIX = ".eval"
SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", ARCHIVE_SUFFIX, *BINARY_SUFFIXES)
ROTATED = re.compile(r"(?:[.-]\d[\d-]*)?(?:\.gz)?$")
"""What log rotation and compression add to the end of a file's name."""
LARGEST = 512 * 2**20
"""The most bytes that are read of a line, or of a file that is one document, after decompression."""
NOT_SPACE = re.compile(r"\S")
DOCUMENT_START = re.compile(r"(?<=\n)[{\[]")

OnProblem = Callable[[InputError], None]


def suffix_of(path: Path) -> str:
    """Return a file's suffix, without what compression or log rotation adds."""
    return Path(ROTATED.sub("", path.name.lower(), count=1) or "x").suffix


def expand(paths: Iterable[str | Path]) -> list[Path]:
    """Return the files that the paths name, each once. A folder's hidden files are left out."""
    files: dict[Path, Path] = {}
    for given in map(Path, paths):
        matches = matching(given)
        if not matches:
            raise InputError("There is no such file. Check the path.", given)
        for path, below in matches.items():
            if below is None:
                inside = [path, *_sub_agent_logs(path)]
            else:
                inside = [file for file in below if _is_data(file.relative_to(path))]
            files.update((file.resolve(), file) for file in inside)
    return list(files.values())


def _sub_agent_logs(path: Path) -> list[Path]:
    """Return the logs that Claude keeps for a session's sub-agents, in a folder beside the session's own log."""
    if path.suffix != ".jsonl" or url_of(str(path)):
        return []
    return sorted((path.with_suffix("") / "subagents").rglob("agent-*.jsonl"))


def _is_data(path: Path) -> bool:
    return suffix_of(path) in SUFFIXES and not any(part.startswith(".") for part in path.parts)


def files_digest(paths: Iterable[str | Path]) -> str:
    """Hash the files' content, whatever their names."""
    whole = hashlib.sha256()
    for path in expand(paths):
        with open_raw(path) as file:
            whole.update(hashlib.file_digest(cast(io.BufferedReader, file), "sha256").digest())
    return whole.hexdigest()


@contextmanager
def open_file(path: Path) -> Iterator[IO[bytes]]:
    """Open a local or remote file, decompressed if it is gzipped. A failure to read it becomes an InputError."""
    try:
        with open_raw(path) as raw:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if path.suffix.lower() == ".gz" else raw
    except (OSError, EOFError, zlib.error) as error:
        reason = getattr(error, "strerror", None) or quoted(error)
        raise InputError(f"The file cannot be read: {reason}.", path) from None


def read_whole(file: IO[bytes], path: Path) -> bytes:
    data = file.read(LARGEST + 1)
    if len(data) > LARGEST:
        raise InputError(f"One document is over {LARGEST >> 20} MB. Export it as JSON lines, or in parts.", path)
    return data


def lines_of(file: IO[bytes], path: Path) -> Iterator[bytes]:
    while line := file.readline(LARGEST + 1):
        if len(line) > LARGEST:
            raise InputError(f"One line is over {LARGEST >> 20} MB. Export it in smaller batches.", path)
        yield line


def is_lines(path: Path) -> bool:
    """Say whether the file can be read a line at a time. If not, it is read whole."""
    if suffix_of(path) in (".csv", ARCHIVE_SUFFIX, *BINARY_SUFFIXES):
        return False
    with open_file(path) as file:
        start = file.read(4096)
    opens_a_document = re.match(rb"\s*(\[|\{\s*\n)", start.removeprefix(codecs.BOM_UTF8))
    return not opens_a_document and json.detect_encoding(start).startswith("utf-8")


def documents(text: str) -> Iterator[tuple[int, Json | ValueError]]:
    """Yield each JSON value in the text, after its line. What is not JSON, up to the next value, is a ValueError."""
    try:
        yield 1, decode_json(text)
        return
    except (ValueError, RecursionError):
        pass
    find_end = json.JSONDecoder(parse_int=str).raw_decode
    line = 1
    counted_to = 0
    position = len(text) - len(text.lstrip())
    while position < len(text):
        line += text.count("\n", counted_to, position)
        counted_to = position
        try:
            _, end = find_end(text, position)
            value = decode_json(text[position:end])
            following = NOT_SPACE.search(text, end)
        except (ValueError, RecursionError) as error:
            value = ValueError(getattr(error, "msg", "it is nested too deeply"))
            following = DOCUMENT_START.search(text, position + 1)
        yield line, value
        position = following.start() if following else len(text)
