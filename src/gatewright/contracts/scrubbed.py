"""Values that an exporter replaced with a marker before Gatewright saw them. What they were is unknown."""

import copy
import re
from typing import NoReturn, TypeVar

import msgspec

T = TypeVar("T")

MARKER = re.compile(
    r"(?i:[\[<](?:redacted|scrubbed|masked|filtered|fully masked)(?:[ _:][^\]>\n]{0,80})?[\]>])"
    r"|(?i:\*{2,}(?:redacted|masked)\*{2,})"
    r"|REDACTED|redacted-by-litellm|\*{3,}"
)
"""A whole value that is a marker, such as `[REDACTED]`, `<masked>`, `[Filtered]` or `****`."""
SURE_MARKERS = ("[Scrubbed due to", "__REDACTED__")
"""Logfire's and OpenInference's markers. Nobody else writes them, so they count inside longer text too."""
HINTS = ("redacted", "scrubbed", "masked", "filtered", "***")
"""Every marker holds one of these, once it is in lower case."""


class ScrubbedValueError(Exception):
    """A user's code read a value that was scrubbed."""


class Unreadable:
    """Takes a scrubbed value's place in what a user's code is given, and raises an exception if it is used."""

    def _refuse(self, *_: object) -> NoReturn:
        raise ScrubbedValueError

    __eq__ = __ne__ = __lt__ = __le__ = __gt__ = __ge__ = __hash__ = __bool__ = _refuse
    __str__ = __repr__ = __format__ = __len__ = __iter__ = __contains__ = __getitem__ = _refuse

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name) if name.startswith("__") else ScrubbedValueError


def is_scrubbed(value: object) -> bool:
    """Say whether the value itself is a marker."""
    if isinstance(value, str):
        return SURE_MARKERS[0] in value or SURE_MARKERS[1] in value or MARKER.fullmatch(value) is not None
    return isinstance(value, Unreadable)


def holds_scrubbed(value: object) -> bool:
    """Say whether the value, or anything inside it, is a marker."""
    if isinstance(value, dict):
        return any(map(holds_scrubbed, value.values()))
    if isinstance(value, list):
        return any(map(holds_scrubbed, value))
    return is_scrubbed(value)


def may_hold_scrubbed(encoded: bytes) -> bool:
    """Say quickly whether JSON text could hold a marker. Nearly all runs hold none."""
    lowered = encoded.lower().decode("latin-1")  # Text is searched several times faster than short bytes.
    for hint in HINTS:  # noqa: SIM110, since a generator would double the time.
        if hint in lowered:
            return True
    return False


def with_scrubbed_replaced(value: T, replacement: object) -> T:
    """Return a deep copy of JSON, a run or a case, with something else in the place of each marker."""

    def replaced(item: object) -> object:
        if isinstance(item, dict):
            return {key: replaced(inner) for key, inner in item.items()}
        if type(item) in (list, tuple):
            return type(item)(map(replaced, item))  # type: ignore[call-arg, call-overload]
        if isinstance(item, msgspec.Struct):
            fields = {name: replaced(getattr(item, name)) for name in item.__struct_fields__}
            return msgspec.structs.replace(item, **fields)
        return replacement if is_scrubbed(item) else copy.deepcopy(item)

    return replaced(value)  # type: ignore[return-value]
