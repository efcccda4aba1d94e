"""A store of whole objects. Each appears atomically, so nothing is ever seen half written."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from obstore.exceptions import AlreadyExistsError, BaseError
from obstore.store import LocalStore

from gatewright.errors import StoreError, quoted
from gatewright.store.remote import TokenProvider, connect

if TYPE_CHECKING:
    from obstore.store import ObjectStore


class Store:
    """A store keeps its objects under one URL, or in one folder, which is made on the first write.

    There are no appends, renames or locks: write the parts first, and last the manifest that names them.
    A private folder is open to its owner alone, and ignores itself in git.
    """

    def __init__(self, root: Path | str, *, private: bool = False, token: TokenProvider | None = None) -> None:
        self.root = root
        self._private = private
        self._token = token

    @classmethod
    def write_file(cls, path: str | Path, data: bytes) -> None:
        """Write a file that the user named, whole or not at all."""
        cls(Path(path).absolute().parent).replace(Path(path).name, data)

    def get(self, key: str) -> bytes | None:
        """Read an object, or return None if there is none."""
        with self._explain_failure("read", key), suppress(FileNotFoundError):
            if self._exists():
                return bytes(self._objects.get(key).bytes())
        return None

    def list(self, prefix: str = "") -> list[str]:
        """List the keys below a folder-like prefix, in order."""
        with self._explain_failure("list", prefix):
            if not self._exists():
                return []
            batches = self._objects.list(prefix or None, chunk_size=1000)
            return sorted(item["path"] for batch in batches for item in batch)

    def create(self, key: str, data: bytes) -> bool:
        """Write the object unless it exists, and say whether it was written. Of two racing writers, one wins."""
        with self._explain_failure("write", key), suppress(AlreadyExistsError):
            self._writable.put(key, data, mode="create")
            return True
        # A remote request that was sent again meets its own first write.
        return isinstance(self.root, str) and self.get(key) == data

    def replace(self, key: str, data: bytes) -> None:
        """Overwrite a view that can be made again from stored state, such as a report."""
        with self._explain_failure("write", key):
            self._writable.put(key, data, use_multipart=False)

    def delete(self, key: str) -> None:
        with self._explain_failure("delete", key), suppress(FileNotFoundError):
            if self._exists():
                self._objects.delete(key)

    def locate(self, key: str) -> str:
        """Return the path or URL at which a user finds the object."""
        return str(self.root / key) if isinstance(self.root, Path) else f"{self.root}/{key}"

    def _exists(self) -> bool:
        return isinstance(self.root, str) or self.root.is_dir()

    @cached_property
    def _objects(self) -> "ObjectStore":
        return LocalStore(self.root) if isinstance(self.root, Path) else connect(self.root, self._token)

    @cached_property
    def _writable(self) -> "ObjectStore":
        """The store to write to. A local folder is made when this is first used."""
        if isinstance(self.root, Path):
            self.root.mkdir(mode=0o700 if self._private else 0o777, parents=True, exist_ok=True)
            if self._private:
                self.root.chmod(0o700)
                with suppress(AlreadyExistsError):
                    self._objects.put(".gitignore", b"*\n", mode="create")
        return self._objects

    @contextmanager
    def _explain_failure(self, verb: str, key: str) -> Iterator[None]:
        try:
            yield
        except (BaseError, OSError, ValueError) as error:
            cause = re.sub(r"\?\S+", "", str(error).partition("\n")[0])  # A query may hold a signature.
            raise StoreError(f"Could not {verb} {self.locate(key)}: {quoted(cause)}") from None
