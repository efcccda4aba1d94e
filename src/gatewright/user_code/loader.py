"""Loads a user's Python function from `FILE_OR_MODULE:FUNCTION`.

Two versions of an agent often have modules of the same name beside them. So each folder is imported as a private
package, in which `import tools` finds that folder's `tools.py`, and never the other's.
"""

import builtins
import hashlib
import importlib
import importlib.machinery
import importlib.util
import itertools
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from gatewright.errors import InputError, suggest

_numbers = itertools.count()
_packages: dict[str, "_Package"] = {}
_latest: dict[tuple[Path, ...], "_Package"] = {}


def load_function(spec: str, root: Path) -> Callable[..., Any]:
    """The function. Its file, and the modules that it imports, are looked for beside it and then in `root`."""
    target, _, name = spec.rpartition(":")
    if not target or not name:
        raise InputError(f"`{spec}` names no function. Write it as FILE_OR_MODULE:FUNCTION.")
    module = _load_module(target, root.absolute())
    function = getattr(module, name, None)
    if not callable(function):
        names = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
        raise InputError(f"There is no function `{name}`. {suggest(name, names)}", target)
    return function  # type: ignore[no-any-return]


def load_afresh() -> None:
    """From now on, modules are imported anew, and so read their files anew."""
    _latest.clear()


def source_digests(function: Callable[..., Any]) -> dict[str, str]:
    """The SHA-256 of each of the user's files that has been loaded with the function, by path."""
    package = _packages.get(str(getattr(function, "__module__", "")).partition(".")[0])
    return dict(package.digests) if package else {}


def _load_module(target: str, root: Path) -> ModuleType:
    if target.endswith(".py"):
        path = root / target if (root / target).exists() else Path(target).absolute()
        if not path.is_file():
            raise InputError("There is no such file. Check the path.", target)
        name = f"{_package(path.parent, root).name}.{path.stem}"
    else:
        name = _package(root).resolve(target)
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
        place = (frames[-1].filename, frames[-1].lineno) if frames else (target, None)
        raise InputError(f"Importing it raised {type(error).__name__}: {error}", *place) from None


def _package(*folders: Path) -> "_Package":
    """One package for the same folders, until `load_afresh`."""
    folders = tuple(dict.fromkeys(folders))
    importlib.invalidate_caches()
    if folders not in _latest:
        _latest[folders] = _Package(folders)
    return _latest[folders]


class _Package:
    def __init__(self, folders: Sequence[Path]) -> None:
        self.name = f"_gatewright_user_{next(_numbers)}"
        self.folders = folders
        self.digests: dict[str, str] = {}
        self.builtins = vars(builtins) | {"__import__": self._import}
        spec = importlib.machinery.ModuleSpec(self.name, None, is_package=True)
        spec.submodule_search_locations = [str(folder) for folder in folders]
        sys.modules[self.name] = importlib.util.module_from_spec(spec)
        _packages[self.name] = self
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        sys.path += [str(folder) for folder in folders if str(folder) not in sys.path]  # For `import_module`.

    def resolve(self, name: str) -> str:
        """The private name of a module that lies in the folders, and any other name as it is."""
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names:
            return name
        spec = importlib.machinery.PathFinder.find_spec(top, [str(folder) for folder in self.folders])
        if spec is None or (spec.origin is None and _is_installed(top)):  # A bare folder yields to a real package.
            return name
        return f"{self.name}.{name}"

    def _import(self, name: str, scope: Any = None, local: Any = None, fromlist: Any = (), level: int = 0) -> Any:
        private = name if level else self.resolve(name)
        module = builtins.__import__(private, scope, local, fromlist, level)
        return module if fromlist or private == name else getattr(module, name.partition(".")[0])


class _Finder:
    @staticmethod
    def find_spec(name: str, path: Sequence[str] | None, target: Any = None) -> importlib.machinery.ModuleSpec | None:
        if name.partition(".")[0] not in _packages:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec and spec.origin and spec.origin.endswith(".py"):
            spec.loader = _Loader(name, spec.origin)
        return spec


class _Loader(importlib.machinery.SourceFileLoader):
    """Compiles from source: cached bytecode can miss an edit made within the same second."""

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        _packages[fullname.partition(".")[0]].digests[self.path] = _digest(source)
        return compile(source, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = _packages[self.name.partition(".")[0]].builtins
        super().exec_module(module)


def _is_installed(name: str) -> bool:
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin is not None


def _digest(source: bytes) -> str:
    return hashlib.sha256(source).hexdigest()
