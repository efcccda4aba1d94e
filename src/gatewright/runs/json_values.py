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
_encode_sorted = msgspec.json.Encoder(order="sorted").encode


def digest(value: object) -> str:
    """Return the SHA-256 of the value, written as compact JSON with sorted keys."""
    return hashlib.sha256(_encode_sorted(value)).hexdigest()


def as_text(value: object) -> str:
    """Return text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else msgspec.json.encode(value).decode()


def parse_arguments(value: Json) -> Json:
    """Decode a call's arguments to an object. Text that holds none, such as a cut-off object, stays as it is."""
    if isinstance(value, str) and not value.strip():
        return {}
    return parse_result(value)


def parse_result(value: Json) -> Json:
    """Return the value inside JSON text (however often encoded) or a Python literal. Other text stays text."""
    while isinstance(value, str):
        try:
            value = _decode(value)
        except (ValueError, RecursionError):
            return _parse_literal(value)
        if isinstance(value, str) and not value.lstrip().startswith(("{", "[", '"')):
            break
    return value


def _parse_literal(text: str) -> Json:
    if not text.lstrip().startswith(("{", "[")):
        return text
    try:
        with warnings.catch_warnings(action="ignore"):
            return _decode(msgspec.json.encode(ast.literal_eval(text.strip())))
    except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
        return text


def matches(expected: Json, actual: Json) -> bool:
    """Say whether `actual` has what `expected` lists. Other keys are free; 1 equals 1.0, but neither "1" nor true."""
    if isinstance(expected, dict):
        return isinstance(actual, dict) and all(k in actual and matches(v, actual[k]) for k, v in expected.items())
    if isinstance(expected, list):
        return isinstance(actual, list) and len(actual) == len(expected) and all(map(matches, expected, actual))
    return bool(expected == actual) and isinstance(expected, bool) == isinstance(actual, bool)


def as_json(value: object) -> Json:
    """Copy a user's value as plain JSON. What has no JSON form becomes its text."""
    return _decode(_encode_leniently(value))


def _encodable(value: object) -> object:
    for method in ("model_dump", "to_dict", "tolist"):  # Pydantic, the Azure SDK, NumPy.
        if hasattr(value, method):
            return getattr(value, method)()
    return str(value)


_encode_leniently = msgspec.json.Encoder(enc_hook=_encodable, decimal_format="number").encode


def json_file(value: object, indent: int = 2) -> bytes:
    """Return the content of a JSON file. It is indented, so that it reads well in a diff."""
    return msgspec.json.format(msgspec.json.encode(value), indent=indent) + b"\n"
