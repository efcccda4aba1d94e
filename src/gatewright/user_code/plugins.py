"""Checks, kinds of agent and trace readers that other installed packages add through entry points."""

import functools
import inspect
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from gatewright.errors import GatewrightError, SetupError, UserCodeError, quoted_exception
from gatewright.runs import digest

if TYPE_CHECKING:
    from importlib.metadata import EntryPoint

Group = Literal["checks", "agents", "trace_readers"]


@dataclass(frozen=True)
class Plugin:
    """One entry point of a group `gatewright.GROUP`. Its module is imported only when `load` is called."""

    entry_point: "EntryPoint"

    @property
    def package(self) -> str:
        """The name and version of the package that it comes from."""
        distribution = self.entry_point.dist
        return f"{distribution.name} {distribution.version}" if distribution else self.entry_point.module

    def load(self) -> Any:
        try:
            return self.entry_point.load()
        except (Exception, SystemExit) as error:
            raise self.error(f"could not be loaded. It raised {quoted_exception(error)}") from None

    @contextmanager
    def blamed(self, words: str = "raised", scrub: Callable[[str], str] = str) -> Iterator[None]:
        """Turn an exception in the plugin's code into a UserCodeError. It may raise Gatewright's errors on purpose."""
        try:
            yield
        except GatewrightError:
            raise
        except (Exception, SystemExit) as error:
            raise self.error(f"{words} {scrub(quoted_exception(error))}") from None

    def error(self, problem: str) -> UserCodeError:
        return UserCodeError(f"The plugin `{self.entry_point.name}` of {self.package} {problem}")

    def fingerprint(self) -> str:
        """Hash the package's version and the source of the plugin's module, so that a change to either is seen."""
        source = ""
        with suppress(OSError, TypeError):
            source = Path(inspect.getfile(self.load())).read_text(errors="replace")
        return digest([self.package, self.entry_point.value, source])


@functools.cache
def installed_plugins(group: Group) -> dict[str, Plugin]:
    """Find a group's plugins, by name."""
    from importlib.metadata import entry_points

    plugins: dict[str, Plugin] = {}
    for entry_point in sorted(entry_points(group=f"gatewright.{group}"), key=lambda entry_point: entry_point.name):
        plugin = Plugin(entry_point)
        if (other := plugins.setdefault(entry_point.name, plugin)) is not plugin:
            raise SetupError(f"Both {other.package} and {plugin.package} add `{entry_point.name}`. Uninstall one.")
    return plugins
