"""Reads the text files that users save, with errors that say what to do."""

import json
from pathlib import Path

from gatewright.errors import InputError


def read_bytes(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"{error.strerror}. Check the path.", path) from None


def decode(data: bytes, name: str | Path) -> str:
    """Decode UTF-8, or the UTF-16 that Windows tools write. `name` is for error messages."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        problem = 'This is not UTF-8 text. Save it again as UTF-8 (in Excel, "CSV UTF-8").'
        raise InputError(problem, name, line) from None


def read_text(path: Path) -> str:
    return decode(read_bytes(path), path)
