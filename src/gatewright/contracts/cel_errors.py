"""Puts CEL's errors in plain words. Those of an evaluation may quote the run, so none is passed on as it is."""

import re

from gatewright.contracts.cel_names import DOUBT_ERROR

SCRUBBED = "It reads a value that was scrubbed before it was exported."
NOT_A_CONDITION = "It gives something other than true or false."
NAME_IN_DOUBT = (
    "It passes on the name of a call that goes by several, as one with a server's prefix does. "
    "Compare the name itself, as in `calls.exists(c, c.name == 'refund')`."
)
TYPES = {
    "string": "text",
    "int64": "a whole number",
    "uint64": "a whole number",
    "double": "a decimal",
    "bool": "a boolean",
    "null_type": "null",
    "list": "a list",
    "map": "an object",
}
CAUSES = {
    SCRUBBED: SCRUBBED,
    "Index error": "It reads past the end of a list.",
    "Applying SELECT": "It reads a field of something that is not an object.",
    "<iter_range>": "It goes through something that is not a list.",
    "by zero": "It divides by zero.",
    "overflow": "A number in it grows too large.",
    "regular expression": "Its pattern is not valid in RE2, which has no look-around or back-references.",
    "Iteration budget": "It goes through more than 10,000 items.",
    "onver": "A value cannot be converted to the type that it asks for.",
    "No matching overloads": "It uses a value of the wrong type.",
}
"""What each of CEL's other errors means, by a part of its text."""


def why_unknown(error: str, expression: str) -> str:
    """Return a sentence on why an expression could not be evaluated. It quotes nothing but the expression."""
    if DOUBT_ERROR in error:
        return NAME_IN_DOUBT
    words = set(re.findall(r"\w+", expression))
    if variable := re.match(r'\w+: No value with name "(\w+)"', error):
        return f"`{variable[1]}` was not recorded, or not in full."
    if key := re.match(r'\w+: Key not found in map : "?(.*?)"?$', error, re.DOTALL):
        return f"The key `{key[1]}` is missing." if key[1] in words else "A key that it reads is missing."
    if call := re.match(r"\w+: No matching overloads found : ([^(\s]+)\((.+)\)$", error):
        types = " and ".join(TYPES.get(name.partition("<")[0], "another type") for name in call[2].split(", "))
        return f"`{call[1].strip('_@')}` cannot be applied to {types}."
    return next((cause for sign, cause in CAUSES.items() if sign in error), "CEL refused one of its values.")
