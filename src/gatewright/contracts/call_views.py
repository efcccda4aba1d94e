"""Fits the objects by which CEL sees calls to one expression."""

from collections.abc import Iterable

from gatewright.contracts.cel_text import ValuePath
from gatewright.contracts.tool_names import ToolSet, is_glob, split_name
from gatewright.runs import Json, JsonObject


def under_written_name(view: JsonObject, tools: ToolSet) -> JsonObject:
    """Return a call's view with its name as the expression writes it, so that `c.name == 'refund'` sees any prefix."""
    called = view["name"]
    if called in tools.names or called not in tools:
        return view
    names = tools.matching(called)
    if any(is_glob(name) and called.startswith(name.removesuffix("*")) for name in names):
        return view  # The expression asks about the prefix itself.
    written = names[0]
    if not is_glob(written):
        return view | {"name": written}
    written_prefix = written.removesuffix(split_name(written).tool)
    return view | {"name": written_prefix + split_name(called).tool}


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
