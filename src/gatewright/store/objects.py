"""A store of whole objects. Each appears atomically, so nothing is ever seen half written."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore

from gatewright.errors import StoreError


class Store:
    """Objects under one folder, which is made on the first write.

    There are no appends, renames or locks: write the parts first, and last the manifest that names them.
    A private store is open to its owner alone, and ignores itself in git.
    """

    def __init__(self, root: Path, *, private: bool = False) -> None:
        self.root = root
        self.private = private

    def __reduce__(self) -> tuple[object, ...]:
        return Store, (self.root,), {"private": self.private}

    @classmethod
    def write_file(cls, path: str | Path, data: bytes) -> None:
        """A file that the user named, whole or not at all."""
        cls(Path(path).absolute().parent).replace(Path(path).name, data)

    def get(self, key: str) -> bytes | None:
        with self._doing("read", key), suppress(FileNotFoundError):
            if self.root.is_dir():
                return bytes(self._objects.get(key).bytes())
        return None

    def list(self, prefix: str = "") -> list[str]:
        """The keys below a folder-like prefix, sorted."""
        with self._doing("list", prefix):
            if not self.root.is_dir():
                return []
            return sorted(item["path"] for batch in self._objects.list(prefix or None) for item in batch)

    def create(self, key: str, data: bytes) -> bool:
        """Write the object unless it exists, and say whether it was written. Of two racing writers, one wins."""
        with self._doing("write", key), suppress(AlreadyExistsError):
            self._writable.put(key, data, mode="create")
            return True
        return False

    def replace(self, key: str, data: bytes) -> None:
        """Overwrite a view that can be made again from stored state, such as a report."""
        with self._doing("write", key):
            self._writable.put(key, data, use_multipart=False)

    def delete(self, key: str) -> None:
        with self._doing("delete", key), suppress(FileNotFoundError):
            if self.root.is_dir():
                self._objects.delete(key)

    def locate(self, key: str) -> str:
        """Where a user finds the object."""
        return str(self.root / key)

    @cached_property
    def _objects(self) -> LocalStore:
        return LocalStore(self.root)

    @cached_property
    def _writable(self) -> LocalStore:
        self.root.mkdir(mode=0o700 if self.private else 0o777, parents=True, exist_ok=True)
        if self.private:
            self.root.chmod(0o700)
            with suppress(AlreadyExistsError):
                self._objects.put(".gitignore", b"*\n", mode="create")
        return self._objects

    @contextmanager
    def _doing(self, verb: str, key: str) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            cause = str(error).partition("\n")[0]
            raise StoreError(f"Could not {verb} {self.locate(key)}: {cause}") from None
