"""Refuses slips of typing that leave a contract valid YAML, and make a clause check something else."""

import re

from gatewright.errors import InputError
from gatewright.store.yaml_file import YamlFile

PROSE_KEYS = {"says", "description", "title", "owner", "dimension"}
"""The keys whose text only people read."""
DOUBLE = '[“”„«»"]'
INSIDE = '[^“”„«»"]*'
CURLY_WRAPPED = re.compile(
    rf"{DOUBLE}{INSIDE}{DOUBLE}(?:\s*,\s*{DOUBLE}{INSIDE}{DOUBLE})*|[“„«]{INSIDE}|[‘‚].*[’‘']|’.*’|‘[^’']*", re.DOTALL
)
"""A value that is all in curly quotes, or the start of one that a comma in a `[…]` list cut off."""


def refuse_slips(file: YamlFile) -> None:
    """Refuse curly quotes that were meant as YAML's own, and a `\\b` that YAML read as a backspace."""
    for scalar in file.scalars():
        if scalar.key in PROSE_KEYS:
            continue
        if scalar.is_plain and CURLY_WRAPPED.fullmatch(scalar.text):
            problem = "YAML reads curly quotes as part of the text. Write straight ones: \" or '."
            raise InputError(f"{problem} To keep curly ones, put straight ones round them.", file.path, scalar.line)
        if "\b" in scalar.text:
            problem = r"In double quotes, YAML reads `\b` as a backspace. Use single quotes, or write `\\b`."
            raise InputError(problem, file.path, scalar.line)
