"""JSON values: decoding what tools are given and return, comparing, and digesting."""

import ast
import hashlib
import warnings
from typing import Any, TypeAlias

import msgspec

Json: TypeAlias = Any
"""Any value that JSON can hold. It comes from a user or another system, so its shape is not known."""
JsonObject: TypeAlias = dict[str, Json]

_decode = msgspec.json.Decoder().decode
_canonical = msgspec.json.Encoder(order="sorted").encode


def digest(value: Any) -> str:
    """SHA-256 of the value as compact JSON with sorted keys."""
    return hashlib.sha256(_canonical(value)).hexdigest()


def as_text(value: Any) -> str:
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def parse_arguments(value: Any) -> Any:
    """Arguments as an object. Text that holds none, such as a cut-off object, stays as it is."""
    if isinstance(value, str) and not value.strip():
        return {}
    return parse_result(value)


def parse_result(value: Any) -> Any:
    """The value inside JSON text (however often encoded) or a Python literal. Other text stays text."""
    while isinstance(value, str):
        try:
            value = _decode(value)
        except (ValueError, RecursionError):
            return _parse_literal(value)
        if isinstance(value, str) and not value.lstrip().startswith(("{", "[", '"')):
            break
    return value


def _parse_literal(text: str) -> Any:
    if not text.lstrip().startswith(("{", "[")):
        return text
    try:
        with warnings.catch_warnings(action="ignore"):
            return _decode(msgspec.json.encode(ast.literal_eval(text.strip())))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def matches(expected: Any, actual: Any) -> bool:
    """Whether `actual` has what `expected` lists. Unlisted keys are free; 1 equals 1.0, but neither "1" nor true."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(k in actual and matches(v, actual[k]) for k, v in expected.items())
    if isinstance(expected, list):
        return isinstance(actual, list) and len(actual) == len(expected) and all(map(matches, expected, actual))
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def as_json(value: Any) -> Any:
    """A copy of a user's value that is plain JSON. What has no JSON form becomes its text."""
    return _decode(_lenient(value))


def _plain(value: Any) -> Any:
    for method in ("model_dump", "to_dict", "tolist"):  # Pydantic, the Azure SDK, NumPy.
        if hasattr(value, method):
            return getattr(value, method)()
    return str(value)


_lenient = msgspec.json.Encoder(enc_hook=_plain, decimal_format="number").encode


def json_file(value: Any, indent: int = 2) -> bytes:
    """Indented, so that it reads well in a diff."""
    return msgspec.json.format(msgspec.json.encode(value), indent=indent) + b"\n"
