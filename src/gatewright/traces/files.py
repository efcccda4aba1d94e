"""Files, folders and globs as a stream of JSON documents."""

import codecs
import glob
import gzip
import hashlib
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import msgspec

from gatewright.errors import InputError

SUFFIXES = {".json", ".jsonl", ".ndjson", ".gz"}
OnProblem = Callable[[InputError], None]

_decode = msgspec.json.Decoder().decode


def expand(paths: Iterable[str | Path]) -> list[Path]:
    """The files that the paths name, each once."""
    files: dict[Path, Path] = {}
    for given in map(Path, paths):
        found = [given] if given.exists() else sorted(map(Path, glob.glob(str(given), recursive=True)))  # noqa: PTH207
        if not found:
            raise InputError("There is no such file. Check the path.", given)
        for path in found:
            inside = sorted(p for p in path.rglob("*") if p.suffix in SUFFIXES) if path.is_dir() else [path]
            files.update((file.resolve(), file) for file in inside)
    return list(files.values())


def file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def documents(path: Path, on_problem: OnProblem) -> Iterator[tuple[int, Any]]:
    """Each line of a JSONL file with its number, or the one document of a JSON file."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            yield from _documents(file, path, on_problem)
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"The file cannot be read: {error}.", path) from None


def _documents(file: Any, path: Path, on_problem: OnProblem) -> Iterator[tuple[int, Any]]:
    first = True
    for number, line in enumerate(file, 1):
        if not (line := line.removeprefix(codecs.BOM_UTF8)).strip():
            continue
        try:
            yield number, _decode(line)
        except (ValueError, RecursionError) as error:
            if first and (whole := _whole(file, line)) is not None:
                yield number, whole
                return
            on_problem(InputError(f"This is not valid JSON in UTF-8 ({error}). Mend or remove it.", path, number))
        first = False


def _whole(file: Any, start: bytes) -> Any:
    """The rest of the file as one document that spans lines, if it is one."""
    position = file.tell()
    try:
        return _decode(start + file.read())
    except (ValueError, RecursionError):
        file.seek(position)
        return None
