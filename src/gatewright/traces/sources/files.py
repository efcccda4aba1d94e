"""Files, folders and globs, and the JSON documents in them."""

import codecs
import gzip
import hashlib
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, cast

import msgspec

from gatewright.errors import InputError, quoted
from gatewright.traces.sources.remote import matching, open_raw

BINARY_SUFFIXES = (".pb", ".binpb", ".proto", ".protobuf")
SUFFIXES = (".json", ".jsonl", ".ndjson", ".csv", *BINARY_SUFFIXES)
ROTATED = re.compile(r"(?:[.-]\d[\d-]*)?(?:\.gz)?$")
LARGEST = 512 * 2**20
"""Of a line, or of a file that is one document, after decompression."""

OnProblem = Callable[[InputError], None]


def suffix_of(path: Path) -> str:
    """Without what compression or log rotation adds."""
    return Path(ROTATED.sub("", path.name.lower(), count=1) or "x").suffix


def expand(paths: Iterable[str | Path]) -> list[Path]:
    """The files that the paths name, each once. A folder's hidden files are left out."""
    files: dict[Path, Path] = {}
    for given in map(Path, paths):
        if not (found := matching(given)):
            raise InputError("There is no such file. Check the path.", given)
        for path, below in found.items():
            inside = [path] if below is None else [file for file in below if _is_data(file.relative_to(path))]
            files.update((file.resolve(), file) for file in inside)
    return list(files.values())


def _is_data(path: Path) -> bool:
    return suffix_of(path) in SUFFIXES and not any(part.startswith(".") for part in path.parts)


def files_digest(paths: Iterable[str | Path]) -> str:
    """Of the files' content, whatever their names."""
    whole = hashlib.sha256()
    for path in expand(paths):
        with open_raw(path) as file:
            whole.update(hashlib.file_digest(cast(Any, file), "sha256").digest())
    return whole.hexdigest()


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with open_raw(path) as raw:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=raw)) if path.suffix.lower() == ".gz" else raw
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(
            f"The file cannot be read: {getattr(error, 'strerror', None) or quoted(error)}.", path
        ) from None


def read_whole(file: IO[bytes], path: Path) -> bytes:
    if len(data := file.read(LARGEST + 1)) > LARGEST:
        raise InputError(f"One document is over {LARGEST >> 20} MB. Export it as JSON lines, or in parts.", path)
    return data


def lines_of(file: IO[bytes], path: Path) -> Iterator[bytes]:
    while line := file.readline(LARGEST + 1):
        if len(line) > LARGEST:
            raise InputError(f"One line is over {LARGEST >> 20} MB. Export it in smaller batches.", path)
        yield line


def is_lines(path: Path) -> bool:
    """Whether the file can be read a line at a time. If not, it is read whole."""
    if suffix_of(path) in (".csv", *BINARY_SUFFIXES):
        return False
    with opened(path) as file:
        start = file.read(4096)
    opening = re.match(rb"\s*(\[|\{\s*\n)", start.removeprefix(codecs.BOM_UTF8))
    return not opening and json.detect_encoding(start).startswith("utf-8")


def documents(text: str) -> Iterator[tuple[int, Any]]:
    """Each JSON value in the text, with its line. What is not JSON is given as a ValueError, up to the next value."""
    try:
        yield 1, msgspec.json.decode(text)
        return
    except (ValueError, RecursionError):
        pass
    decode, line, done = json.JSONDecoder().raw_decode, 1, 0
    position = len(text) - len(text.lstrip())
    while position < len(text):
        line, done = line + text.count("\n", done, position), position
        try:
            value, end = decode(text, position)
        except (ValueError, RecursionError) as error:
            value, end = ValueError(getattr(error, "msg", "it is nested too deeply")), position
        yield line, value
        following = re.compile(r"\S" if end > position else r"(?<=\n)[{\[]").search(text, max(end, position + 1))
        position = following.start() if following else len(text)
