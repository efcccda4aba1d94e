"""Matches the tool names that people write to the names under which frameworks record calls."""

import functools
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Set
from fnmatch import fnmatchcase
from typing import Generic, NamedTuple, TypeVar

from gatewright.contracts.cel_text import CURLY_QUOTE

T = TypeVar("T")

SEPARATOR = re.compile(r"_{2,}|[./:]+")
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\d_A-Z]+|\d+|\*")
GENERIC_PREFIXES = ("mcp", "functions", "default_api")
"""Prefixes that a framework puts before the tools of every server."""
CHANGING_WORDS = {"undo", "redo", "un", "re", "cancel", "revert", "reverse", "void", "preview", "simulate", "dry", "no"}
"""Words that turn the name which follows them into that of another action."""
READING_WORDS = {"get", "list", "check", "find", "search", "read", "show", "view", "lookup", "is", "can", "validate"}
"""Words that turn the name which follows them into that of a question about it."""
MCP_SERVER = re.compile(r"mcp__(?:(?!__)[\w-])+")
"""An MCP server's name alone, such as `mcp__shop`."""
NOT_ONE_NAME = re.compile(r"[,;|(){}^$\\]|(?:^|_)\.[*+]|[^\W_]_\w+\s+\w+_[^\W_]")
"""Signs of several names in one text, of a regular expression, or of a call."""
MAX_REMEMBERED = 4096


class SplitName(NamedTuple):
    """A tool's name, taken apart. `mcp__shop__refund` is the tool `refund` of the server `shop`."""

    server: str | None
    """The prefix in lower case, without its generic part. It is None if the name has no prefix at all."""
    tool: str


@functools.lru_cache(maxsize=MAX_REMEMBERED)
def split_name(name: str) -> SplitName:
    *prefixes, tool = SEPARATOR.split(name)
    if not (tool and all(prefixes)):
        return SplitName(None, name)
    plugin, _, function = tool.partition("-")
    if _is_plugin_and_function(plugin, function):
        prefixes.append(plugin)
        tool = function
    if not prefixes:
        return SplitName(None, tool)
    if prefixes[0] in GENERIC_PREFIXES:
        del prefixes[0]
    return SplitName("/".join(prefixes).lower(), tool)


def _is_plugin_and_function(before: str, after: str) -> bool:
    """Say whether a hyphen ends a prefix, as in `Shop-refund`, and does not join words, as in `undo-refund`."""
    if not (before and after) or "-" in after or before.lower() in CHANGING_WORDS:
        return False
    if "_" in after:
        return True
    return before[0].isupper() and before.lower() not in READING_WORDS


def words_of(name: str) -> list[str]:
    """Return a name's words in lower case, however they were joined."""
    return [word.lower() for word in WORD.findall(name)]


def is_glob(name: str) -> bool:
    return any(character in name for character in "*?[")


@functools.lru_cache(maxsize=MAX_REMEMBERED)
def name_matches(written: str, called: str) -> bool:
    """Say whether a written name or glob means the called tool.

    One with no prefix means that tool on any server. One with a prefix means that server's tool alone.
    """
    if written == called:
        return True
    wanted, actual = split_name(written), split_name(called)
    if wanted.server is None:
        may_span_prefix = "-" in written or written.startswith("*")
        return fnmatchcase(actual.tool, written) or (may_span_prefix and fnmatchcase(called, written))
    if fnmatchcase(called, written) or (MCP_SERVER.fullmatch(written) and name_matches(f"{written}__*", called)):
        return True
    return (
        actual.server is not None
        and fnmatchcase(actual.server, wanted.server)
        and fnmatchcase(actual.tool, wanted.tool)
    )


def fault_in_name(name: str) -> str | None:
    """Return a sentence on why a written name can match no tool, with the fix, or None if it could match one."""
    if CURLY_QUOTE.search(name):
        return "A tool's name has curly quotes. Remove them, or write straight ones."
    if NOT_ONE_NAME.search(name):
        return "A tool is named by one name or glob, such as `delete_*`. Write several as a list: `[a, b]`."
    return None


class ToolSet(Set[str]):
    """Tool names and globs. Iterating gives them as written, and `name in tools` says whether one means a called tool.

    Operators such as `-` and `&` give a plain `frozenset`, which matches exactly.
    """

    def __init__(self, names: Iterable[str] = (), listed: Collection[str] = ()) -> None:
        """`listed` holds the names under the contract's `tools`. Two that are listed are never the same tool."""
        self.names = frozenset(names)
        self.listed = frozenset(listed)
        self._answers: dict[object, bool] = {}

    def __contains__(self, called: object) -> bool:
        answer = self._answers.get(called)
        if answer is None:
            answer = isinstance(called, str) and bool(self.matching(called))
            if len(self._answers) < MAX_REMEMBERED:
                self._answers[called] = answer
        return answer

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Set) and self.names == frozenset(other)

    def __hash__(self) -> int:
        return hash(self.names)

    def __repr__(self) -> str:
        return f"ToolSet({sorted(self.names)})"

    @classmethod
    def _from_iterable(cls, names: Iterable[T]) -> frozenset[T]:
        return frozenset(names)

    def matching(self, called: str) -> list[str]:
        """Return the written names that mean the called tool, the closest first."""
        names = [name for name in self.names if name_matches(name, called) and not self.tells_apart(name, called)]
        return sorted(names, key=lambda name: (name != called, is_glob(name), -len(name), name))

    def tells_apart(self, written: str, called: str) -> bool:
        """Say whether the contract lists the two names as different tools."""
        if written == called or written not in self.listed or called not in self.listed:
            return False
        return not (is_glob(written) or MCP_SERVER.fullmatch(written))


@functools.lru_cache(maxsize=MAX_REMEMBERED)
def tool_set(names: tuple[str, ...], listed: frozenset[str] = frozenset()) -> ToolSet:
    """Return a shared set, so that the many cases which name the same tools match each name once."""
    return ToolSet(names, listed)


class ByTool(Generic[T]):
    """What a contract says of some of its tools, to be looked up by the name of a call."""

    def __init__(self, values: Mapping[str, T], listed: Collection[str] = ()) -> None:
        self.values = dict(values)
        self._names = ToolSet(values, listed)

    def of(self, called: str) -> list[T]:
        """Return the value of each name or glob that means the called tool, the closest first."""
        if called not in self._names:
            return []
        return [self.values[name] for name in self._names.matching(called)]
