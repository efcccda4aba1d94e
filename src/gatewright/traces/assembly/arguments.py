"""Compares two accounts of one call's arguments, such as what a model asked for and what the tool was given."""

import ast
import re
import warnings
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime

from gatewright.runs import Json, JsonObject, parse_result
from gatewright.runs.json_values import as_json, as_text
from gatewright.traces.spans import SCRUBBED, is_scrubbed

CUT_MARK = re.compile(r"(?:(?:\.\.\.|…)? ?[\[<(]truncated[^\]>)]{0,30}[\]>)]|\.\.\.|…)$", re.IGNORECASE)
SHORTEST_CUT = 100
"""A shorter text that begins another, and has no mark of a cut, is a value of its own."""
PYTHON_OBJECT = re.compile(r"<\w+\.\w+: .*>|[A-Z]\w*\.[A-Z_\d]+|(?:[A-Z]|datetime\.)\w*\([^()]*\)")
"""How an enum's member or a simple object, such as a Decimal, is written as text."""
BOOLEANS = {"true": 1, "yes": 1, "on": 1, "false": 0, "no": 0, "off": 0}


def fuller_arguments(first: Json, second: Json) -> Json:
    """Return all that two accounts tell. Where they conflict the first stands, so ask `conflict` beforehand."""
    if second is None or first == second or is_scrubbed(second):
        return first
    if not isinstance(first, dict) or not first:
        return second
    second = in_form_of(first, second)
    if not isinstance(second, dict):
        return first
    if first.keys().isdisjoint(second):  # These may be the same arguments by other names, so take only what is new.
        known = _words(first)
        second = {key: value for key, value in second.items() if isinstance(value, str | int | float)}
        second = {key: value for key, value in second.items() if known.isdisjoint(_words(value))}
    return _fuller(first, second)


def conflict(first: Json, second: Json) -> bool:
    """Say whether two accounts really differ. Defaults, coercions, wrappers and hidden or cut values do not count."""
    if first == second or _is_no_account(first) or _is_no_account(second):
        return False
    if not isinstance(first, dict):
        first, second = second, first
    if isinstance(first, dict):
        second = in_form_of(first, second)
    return not _agree(first, second)


def in_form_of(asked: JsonObject, given: Json) -> Json:
    """Return arguments by name, as `asked` has them, if they came in a wrapper, as Python's text, or bare."""
    given = _decoded(given)
    if named := next((inner for inner in _objects_in(given) if not asked.keys().isdisjoint(inner)), None):
        return named
    if len(asked) == 1 and not isinstance(given, dict | list) and not _is_no_account(given):
        ((key, value),) = asked.items()
        return given if f"{key}=" in str(given) and key not in str(value) else {key: given}
    return given


def _is_no_account(value: Json) -> bool:
    """Say whether arguments are absent, hidden, or an object that was cut short."""
    if isinstance(value, str) and value.startswith("{"):
        value = _decoded(value)
        return isinstance(value, str) or not value
    return value in (None, "", {}, []) or is_scrubbed(value)


def _decoded(value: Json) -> Json:
    """Decode an object or a list that is written as JSON or as Python."""
    if not (isinstance(value, str) and value.startswith(("{", "["))):
        return value
    value = parse_result(value)
    if isinstance(value, str):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError), warnings.catch_warnings(action="ignore"):
            return as_json(ast.literal_eval(value))
    return value


def _objects_in(value: Json) -> Iterator[JsonObject]:
    """Yield the objects in a value, the outermost first."""
    pending = [value]
    for item in pending:
        if isinstance(item, dict):
            yield item
            pending += map(_decoded, item.values())
        elif isinstance(item, list):
            pending += item


def _agree(first: Json, second: Json) -> bool:
    """Say whether two values may be one. A default may take the place of a first that is null."""
    if first == second or first is None or _hides(first, second) or _hides(second, first):
        return True
    first, second = _decoded(first), _decoded(second)
    if isinstance(first, dict) and isinstance(second, dict) and (shared := first.keys() & second.keys()):
        return all(_agree(first[key], second[key]) for key in shared)
    if isinstance(first, list) and isinstance(second, list):
        return len(first) == len(second) and all(map(_agree, first, second))
    if isinstance(first, dict | list) or (PYTHON_OBJECT.fullmatch(str(second)) and "(" not in str(first)):
        return _is_written_in(first, second)
    return _coerced(first) == _coerced(second)


def _is_written_in(value: Json, other: Json) -> bool:
    """Say whether each word and number of a value shows in one of another shape, such as an object's `repr`."""
    return _words(value) <= _words(other)


def _words(value: Json) -> set[object]:
    if isinstance(value, dict | list):
        return set().union(*map(_words, value.values() if isinstance(value, dict) else value))
    text = "" if value is None else as_text(value).lower().replace("\\n", " ")
    return set(map(_coerced, re.findall(r"(?<!\w)-\d+(?:\.\d+)?|\d+(?:\.\d+)?|[^\W\d_]+", text)))


def _coerced(value: Json) -> object:
    """Return the number, truth value or time that a text stands for, or else the value."""
    if not isinstance(value, str):
        return value
    for parse in (int, float, datetime.fromisoformat):
        with suppress(ValueError):
            return parse(value)
    return BOOLEANS.get(value.lower(), value)


def _hides(value: Json, whole: Json) -> bool:
    """Say whether a value may be another one that was scrubbed or cut short."""
    if not isinstance(value, str) or is_scrubbed(whole):
        return False
    if is_scrubbed(value):
        return True
    if not isinstance(whole, str):
        return False
    if SCRUBBED.search(value):
        return whole.startswith((kept := SCRUBBED.split(value))[0]) and whole.endswith(kept[-1])
    if mark := CUT_MARK.search(value):
        return whole.startswith(value[: mark.start()])
    return len(value) >= SHORTEST_CUT and whole.startswith(value)


def _fuller(first: Json, second: Json) -> Json:
    if isinstance(first, dict) and isinstance(second, dict):
        return second | {key: _fuller(value, second[key]) if key in second else value for key, value in first.items()}
    if isinstance(first, list) and isinstance(second, list) and len(first) == len(second):
        return list(map(_fuller, first, second))
    is_coerced = isinstance(second, int | float) and isinstance(first, str) and _coerced(first) == second
    return second if is_coerced or (first is None and not is_scrubbed(second)) or _hides(first, second) else first
