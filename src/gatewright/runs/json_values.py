"""JSON values: decoding what tools are given and return, comparing, and digesting."""

import ast
import hashlib
import json
import math
import re
import warnings
from typing import Any, TypeAlias

import msgspec

Json: TypeAlias = Any
"""Any value that JSON can hold. It comes from a user or another system, so its shape is not known."""
JsonObject: TypeAlias = dict[str, Json]

_decode = msgspec.json.Decoder().decode
_encode_sorted = msgspec.json.Encoder(order="sorted").encode
_SURROGATE = re.compile("[\ud800-\udfff]")


def decode_json(data: bytes | str) -> Json:
    """Decode JSON as other programs really write it. Raise ValueError if it is not JSON.

    Half of a surrogate pair becomes U+FFFD. NaN and Infinity become null. A number that is too large for Python to
    hold or print stays as its text. So the value can always be encoded again.
    """
    try:
        return _decode(data)
    except (ValueError, RecursionError) as error:
        problem = str(error)
    try:
        text = data if isinstance(data, str) else data.decode(errors="surrogatepass")
        return _without_surrogates(_decode_leniently(text))
    except (ValueError, RecursionError):
        raise ValueError(problem) from None


def _integer(digits: str) -> int | str:
    try:
        return int(digits)
    except ValueError:
        return digits


def _float(digits: str) -> float | str:
    number = float(digits)
    return number if math.isfinite(number) else digits


_decode_leniently = json.JSONDecoder(parse_int=_integer, parse_float=_float, parse_constant=lambda _: None).decode


def _without_surrogates(value: Json) -> Json:
    if isinstance(value, str):
        return _SURROGATE.sub("\ufffd", value)
    if isinstance(value, list):
        return [_without_surrogates(item) for item in value]
    if isinstance(value, dict):
        return {_without_surrogates(key): _without_surrogates(item) for key, item in value.items()}
    return value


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
