"""Keeps other people's text from acting as anything but text."""

import re

CONTROLS = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]+")


def printable(text: str, limit: int | None = None) -> str:
    """Return the text as one line, without the control characters that a terminal would obey or XML would refuse."""
    text = CONTROLS.sub(" ", text)
    return text if limit is None or len(text) <= limit else text[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    """Write a number with its noun, such as "1 case" or "1,200 cases"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
