"""Where trace files are: on disk, or in an object store, from which they are streamed and never copied."""

import fnmatch
import functools
import glob
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from gatewright.store.remote import connect, url_of


def matching(given: Path) -> dict[Path, list[Path] | None]:
    """What a path or a glob names: each file with None, and each folder with all that is below it."""
    if url := url_of(given):
        return _remote_matching(url)
    found = [given] if given.exists() else sorted(map(Path, glob.glob(str(given), recursive=True)))  # noqa: PTH207
    return {path: sorted(p for p in path.rglob("*") if not p.is_dir()) if path.is_dir() else None for path in found}


def size_and_stamp(path: Path) -> tuple[int, str]:
    """The stamp changes whenever the file does."""
    if url := url_of(path):
        with _as_os_error():
            found = _store_of(url).head(_key_of(url))
        return found["size"], f"{url} {found['e_tag']}"
    status = path.stat()
    return status.st_size, f"{status.st_ino} {status.st_size} {status.st_mtime_ns}"


def open_raw(path: Path) -> IO[bytes]:
    url = url_of(path)
    return io.BufferedReader(_Object(url, size_and_stamp(path)[0]), 2**22) if url else path.open("rb", buffering=2**18)


class _Object(io.RawIOBase):
    def __init__(self, url: str, size: int) -> None:
        self._url, self._size, self._position = url, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = 0) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: Any) -> int:
        if (length := min(len(buffer), self._size - self._position)) <= 0:
            return 0
        with _as_os_error():
            buffer[:length] = _store_of(self._url).get_range(_key_of(self._url), start=self._position, length=length)
        self._position += length
        return length


def _remote_matching(url: str) -> dict[Path, list[Path] | None]:
    key = _key_of(url)
    folder = re.split(r"[*?\[]", key)[0].rpartition("/")[0]
    with _as_os_error():
        keys = sorted(item["path"] for batch in _store_of(url).list(folder or None) for item in batch)
    base = url.removesuffix(key).rstrip("/")
    if below := [Path(f"{base}/{other}") for other in keys if not key or other.startswith(f"{key}/")]:
        return {Path(url): below}
    return {Path(f"{base}/{other}"): None for other in keys if fnmatch.fnmatchcase(other, key)}


def _key_of(url: str) -> str:
    return "/".join(url.split("/")[4 if url.startswith("https") else 3 :])


def _store_of(url: str) -> Any:
    return _container(url.removesuffix(_key_of(url)).rstrip("/"))


@functools.cache
def _container(url: str) -> Any:
    from gatewright.endpoints.azure import storage_token

    return connect(url, storage_token)


@contextmanager
def _as_os_error() -> Iterator[None]:
    from obstore.exceptions import BaseError

    try:
        yield
    except BaseError as error:
        raise OSError(type(error).__name__) from None  # Its text may hold a signed address.
