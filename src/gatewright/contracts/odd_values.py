"""Values that JSON can hold and that CEL, the schema validator or the store cannot take as they are."""

import math
import re
from collections.abc import Callable

from gatewright.contracts.scrubbed import SURE_MARKERS, Unreadable
from gatewright.runs import Json

ODD_CHARACTER = re.compile("[\0\ud800-\udfff]")
"""Half of a surrogate pair, which is not UTF-8, or a NUL, at which CEL would cut the text off."""
CEL_INTEGERS = range(-(2**63), 2**64)
LARGEST = 10**308
"""A bound for whole numbers, near the largest decimal that there is."""


def encodable(value: Json) -> Json:
    """Return a copy that can be written as JSON: odd characters become U+FFFD, and numbers stop at `LARGEST`."""
    return _with_each(value, _encodable_item)


def for_cel(value: Json) -> Json:
    """Return a copy that CEL can take, in which whole numbers of over 64 bits are decimals.

    Numbers that differ stay different and in their order, even where the nearest decimal is the same.
    """
    long_numbers: set[int] = set()

    def note(item: Json) -> Json:
        if type(item) is int and item not in CEL_INTEGERS:
            long_numbers.add(item)
            return item
        return _encodable_item(item)

    value = _with_each(value, note)
    decimals: dict[int, float] = {}
    previous = -math.inf
    for number in sorted(long_numbers):
        previous = decimals[number] = max(float(_encodable_item(number)), math.nextafter(previous, math.inf))
    return _with_each(value, lambda item: decimals.get(item, item) if type(item) is int else item)


def _encodable_item(item: Json) -> Json:
    if isinstance(item, str):
        return ODD_CHARACTER.sub("\ufffd", item)
    if isinstance(item, Unreadable):
        return SURE_MARKERS[1]
    return max(-LARGEST, min(item, LARGEST)) if type(item) is int else item


def _with_each(value: Json, change: Callable[[Json], Json]) -> Json:
    """Return a copy with `change` applied to every key and to every value that holds no others."""
    if isinstance(value, dict):
        return {change(key): _with_each(item, change) for key, item in value.items()}
    if isinstance(value, list):
        return [_with_each(item, change) for item in value]
    return change(value)
