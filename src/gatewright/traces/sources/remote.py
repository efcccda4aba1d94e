"""Where trace files are: on disk, or in an object store, from which they are streamed and never copied."""

import fnmatch
import functools
import glob
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, TYPE_CHECKING, NamedTuple

from gatewright.store.remote import connect, url_of

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer
    from obstore.store import ObjectStore

LOCAL_BUFFER_BYTES = 2**18
REMOTE_BUFFER_BYTES = 2**22


class FileStatus(NamedTuple):
    size: int
    stamp: str
    """The stamp changes whenever the file does."""


def matching(given: Path) -> dict[Path, list[Path] | None]:
    """Return what a path or a glob names: each file with None, and each folder with all the files below it."""
    if url := url_of(given):
        return _remote_matching(url)
    paths = [given] if given.exists() else sorted(map(Path, glob.glob(str(given), recursive=True)))  # noqa: PTH207
    return {path: _files_below(path) if path.is_dir() else None for path in paths}


def file_status(path: Path) -> FileStatus:
    if url := url_of(path):
        with _as_os_error():
            head = _store_of(url).head(_key_of(url))
        return FileStatus(head["size"], f"{url} {head['e_tag']}")
    status = path.stat()
    return FileStatus(status.st_size, f"{status.st_ino} {status.st_size} {status.st_mtime_ns}")


def open_raw(path: Path) -> IO[bytes]:
    """Open a local or remote file as it is stored, without decompressing it."""
    if url := url_of(path):
        return io.BufferedReader(_RemoteFile(url, file_status(path).size), REMOTE_BUFFER_BYTES)
    return path.open("rb", buffering=LOCAL_BUFFER_BYTES)


class _RemoteFile(io.RawIOBase):
    """An object in a store, as a file that Python's own `io` can buffer.

    `obstore.open_reader` cannot stand in: its `readline` takes no limit and fails on bytes that are not UTF-8, and
    neither `io.BufferedReader` nor `hashlib.file_digest` accepts it.
    """

    def __init__(self, url: str, size: int) -> None:
        self._url, self._size = url, size
        self._position = 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        origins = {io.SEEK_SET: 0, io.SEEK_CUR: self._position, io.SEEK_END: self._size}
        self._position = origins[whence] + offset
        return self._position

    def readinto(self, buffer: "WriteableBuffer") -> int:
        target = memoryview(buffer)
        length = min(len(target), self._size - self._position)
        if length <= 0:
            return 0
        with _as_os_error():
            target[:length] = _store_of(self._url).get_range(_key_of(self._url), start=self._position, length=length)
        self._position += length
        return length


def _files_below(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if not path.is_dir())


def _remote_matching(url: str) -> dict[Path, list[Path] | None]:
    key = _key_of(url)
    folder = re.split(r"[*?\[]", key)[0].rpartition("/")[0]
    with _as_os_error():
        keys = sorted(item["path"] for batch in _store_of(url).list(folder or None) for item in batch)
    base = url.removesuffix(key).rstrip("/")
    below = [Path(f"{base}/{other}") for other in keys if not key or other.startswith(f"{key}/")]
    if below:
        return {Path(url): below}
    return {Path(f"{base}/{other}"): None for other in keys if fnmatch.fnmatchcase(other, key)}


def _key_of(url: str) -> str:
    """Return the part of a URL after the container, which is the host, or in HTTPS the first folder."""
    parts_before_key = 4 if url.startswith("https") else 3
    return "/".join(url.split("/")[parts_before_key:])


def _store_of(url: str) -> "ObjectStore":
    return _container(url.removesuffix(_key_of(url)).rstrip("/"))


@functools.cache
def _container(url: str) -> "ObjectStore":
    from gatewright.endpoints.azure import storage_token

    store: ObjectStore = connect(url, storage_token)
    return store


@contextmanager
def _as_os_error() -> Iterator[None]:
    from obstore.exceptions import BaseError

    try:
        yield
    except BaseError as error:
        raise OSError(type(error).__name__) from None  # Its text may hold a signed address.
