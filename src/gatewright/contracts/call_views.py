"""Fits the objects by which CEL sees calls to one expression."""

import functools
from collections.abc import Callable, Iterable

from gatewright.contracts.cel_names import ALIASES, BARE_NAME, IN_DOUBT
from gatewright.contracts.cel_text import ValuePath
from gatewright.contracts.tool_names import MAX_REMEMBERED, ToolSet, split_name
from gatewright.runs import Json, JsonObject


class Naming:
    """The names by which one expression knows calls. `name in naming` says whether it names a handoff."""

    def __init__(self, texts: Iterable[str], listed: Iterable[str], is_searched_for: Callable[[str], bool]) -> None:
        """`texts` are those that the expression holds or reads from the case, and `listed` is the contract's tools."""
        self._written = ToolSet((text for text in texts if any(map(str.isalnum, text))), frozenset(listed))
        self._is_searched_for = functools.lru_cache(MAX_REMEMBERED)(is_searched_for)
        self._other_names = functools.lru_cache(MAX_REMEMBERED)(self._find_other_names)

    def __contains__(self, called: object) -> bool:
        return called in self._written or self._is_searched_for(called)

    def with_other_names(self, view: JsonObject) -> JsonObject:
        """Return a call's view with the keys that `cel_names` describes, if it goes by more than its recorded name."""
        other_names = self._other_names(view["name"])
        return view | other_names if other_names else view

    def _find_other_names(self, called: str) -> JsonObject:
        aliases = [name for name in self._written.matching(called) if name != called]
        bare_name = split_name(called).tool
        keys: JsonObject = {}
        if aliases or (bare_name != called and called not in self._written.listed):
            keys[IN_DOUBT] = True
        if bare_name != called:
            keys[BARE_NAME] = bare_name
            if not self._written.tells_apart(bare_name, called):
                aliases.append(bare_name)
        if aliases:
            keys[ALIASES] = aliases
        return keys


class DistinctViews:
    """A conversation's calls as a search sees them: only the fields that it reads, and no two alike."""

    def __init__(self, views_by_place: Iterable[list[JsonObject]], paths: list[ValuePath]) -> None:
        """Each item of `views_by_place` holds one call's view, or none for a handoff that is not named."""
        distinct: dict[str, JsonObject] = {}
        self._counts = [0]
        for views in views_by_place:
            for view in views:
                seen = _narrowed(view, paths)
                distinct.setdefault(_identity(seen), seen)
            self._counts.append(len(distinct))
        self._views = list(distinct.values())

    def among_first(self, count: int) -> list[JsonObject]:
        return self._views[: self._counts[count]]


def _identity(value: Json) -> str:
    """Return text that is the same only for values that are."""
    try:
        return repr(value)
    except Exception:  # A number too long to print, or a scrubbed value that a plugin was given.
        return str(id(value))


def _narrowed(value: Json, paths: list[ValuePath]) -> Json:
    """Return the value with only the keys that lie on one of the paths."""
    if not isinstance(value, dict) or () in paths:
        return value
    keys = dict.fromkeys(path[0] for path in paths if path[0] in value)
    return {key: _narrowed(value[key], [path[1:] for path in paths if path[0] == key]) for key in keys}
