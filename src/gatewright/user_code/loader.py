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
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from gatewright.errors import InputError, UserCodeError, located, quoted_exception, suggest

UserFunction = Callable[..., Any]
PACKAGE_PREFIX = "_gatewright_user_"

_package_numbers = itertools.count()


class CodeLoader:
    """Imports each of a user's modules once. A new loader imports them again, and so sees every edit."""

    def __init__(self) -> None:
        self._packages: dict[tuple[Path, ...], _PrivatePackage] = {}

    def load_function(self, spec: str, root: Path) -> UserFunction:
        """Load the function. The modules that its file imports are looked for beside it, and then in `root`."""
        target, _, name = spec.rpartition(":")
        if not target or not name:
            raise InputError(f"`{spec}` names no function. Write it as FILE_OR_MODULE:FUNCTION.")
        module = self._load_module(target, root.absolute())
        function: UserFunction | None = getattr(module, name, None)
        if not callable(function):
            names = [key for key, value in vars(module).items() if callable(value) and not key.startswith("_")]
            raise InputError(f"There is no function `{name}`. {suggest(name, names)}", target)
        return function

    def _load_module(self, target: str, root: Path) -> ModuleType:
        if target.endswith(".py"):
            path = root / target if (root / target).exists() else Path(target).absolute()
            if not path.is_file():
                raise InputError("There is no such file. Check the path.", target)
            name = f"{self._package(path.parent, root).name}.{path.stem}"
        else:
            name = self._package(root).resolve(target)
        try:
            return importlib.import_module(name)
        except (Exception, SystemExit) as error:
            frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name == "<module>"]
            file, line = (frames[-1].filename, frames[-1].lineno) if frames else (target, None)
            raise UserCodeError(located(f"Importing it raised {quoted_exception(error)}", file, line)) from None

    def _package(self, *folders: Path) -> "_PrivatePackage":
        folders = tuple(dict.fromkeys(folders))
        importlib.invalidate_caches()
        if folders not in self._packages:
            self._packages[folders] = _PrivatePackage(folders)
        return self._packages[folders]


def source_digests(function: UserFunction) -> dict[str, str]:
    """Return the SHA-256 of each of the user's files that has been loaded with the function, by path."""
    package = _package_of(str(getattr(function, "__module__", "")))
    return dict(package.digests) if package else {}


class _PrivatePackage:
    """The package that the modules of some folders become part of."""

    def __init__(self, folders: Sequence[Path]) -> None:
        self.name = f"{PACKAGE_PREFIX}{next(_package_numbers)}"
        self.folders = [str(folder) for folder in folders]
        self.digests: dict[str, str] = {}
        self.builtins = vars(builtins) | {"__import__": self._import}
        spec = importlib.machinery.ModuleSpec(self.name, None, loader_state=self, is_package=True)
        spec.submodule_search_locations = self.folders
        sys.modules[self.name] = importlib.util.module_from_spec(spec)
        if _Finder not in sys.meta_path:
            sys.meta_path.insert(0, _Finder)
        sys.path += [folder for folder in self.folders if folder not in sys.path]  # For `import_module`.

    def resolve(self, name: str) -> str:
        """Return the private name of a module that lies in the folders, and any other name as it is."""
        top = name.partition(".")[0]
        if top in sys.stdlib_module_names:
            return name
        spec = importlib.machinery.PathFinder.find_spec(top, self.folders)
        if spec is None or (spec.origin is None and _is_installed(top)):  # A bare folder yields to a real package.
            return name
        return f"{self.name}.{name}"

    def _import(
        self,
        name: str,
        global_names: Mapping[str, object] | None = None,
        local_names: Mapping[str, object] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> object:
        private = name if level else self.resolve(name)
        module = builtins.__import__(private, global_names, local_names, fromlist, level)
        return module if fromlist or private == name else getattr(module, name.partition(".")[0])


class _Finder:
    """Has `_SourceLoader` load every module of a private package."""

    @staticmethod
    def find_spec(
        name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        if (package := _package_of(name)) is None:
            return None
        spec = importlib.machinery.PathFinder.find_spec(name, path)
        if spec and spec.origin and spec.origin.endswith(".py"):
            spec.loader = _SourceLoader(name, spec.origin, package)
        return spec


class _SourceLoader(importlib.machinery.SourceFileLoader):
    """Compiles from source, because cached bytecode can miss an edit made within the same second."""

    def __init__(self, name: str, path: str, package: _PrivatePackage) -> None:
        super().__init__(name, path)
        self._package = package

    def get_code(self, fullname: str) -> CodeType:
        source = self.get_data(self.path)
        self._package.digests[self.path] = hashlib.sha256(source).hexdigest()
        return compile(source, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__builtins__"] = self._package.builtins
        super().exec_module(module)


def _package_of(module_name: str) -> _PrivatePackage | None:
    top = sys.modules.get(module_name.partition(".")[0]) if module_name.startswith(PACKAGE_PREFIX) else None
    return top.__spec__.loader_state if top and top.__spec__ else None


def _is_installed(name: str) -> bool:
    spec = importlib.util.find_spec(name)
    return spec is not None and spec.origin is not None
