"""Reads and rewrites the text of CEL expressions. The CEL library gives no syntax tree to work on."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from gatewright.errors import InputError

TRIPLE_QUOTED = r"'''[\s\S]*?'''" r'|"""[\s\S]*?"""'
STRING = (
    rf"""(?:[rR](?:{TRIPLE_QUOTED}|"[^"]*"|'[^']*')|{TRIPLE_QUOTED}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
)
STEP = re.compile(rf"\.(\w+)\b(?!\s*\()|\[(\d+)\]|\[({STRING})\]")
PATH = re.compile(rf"{STRING}|//.*|(?<![\w.])([A-Za-z_]\w*)((?:{STEP.pattern})*)")
"""A name with its steps, such as `args.items[0]`. Strings and comments are matched too, to skip names inside them."""
TOKEN = re.compile(rf"//.*|[bB]?{STRING}|\d+(?:\.\d+)?(?:[eE][-+]\d+)?\w*|\w+|\S")
NAME = r"""(?:\.name|\[["']name["']\])"""
NAME_COMPARISON = re.compile(
    rf"{NAME}\s*(?:[=!]=\s*{STRING}|in\s*\[(?:\s*{STRING}\s*,?)*\s*\]|\.startsWith\(\s*{STRING})"
    rf"|{STRING}\s*[=!]=\s*\w+(?:\[\w+\])?{NAME}"
)
"""A comparison of some call's name with text that is written out."""
CURLY_QUOTE = re.compile("[‘’‚“”„«»]")
CURLY_END_OF_STRING = re.compile(r"[’”]\)?\s*(?:&&|\|\|)")
MACROS = ("all", "exists", "exists_one", "filter", "map", "sortBy")
KEYWORDS = ("in", "true", "false", "null", "now", "cel")
"""Names that never stand for a value which could have been scrubbed."""
OUTER_GUARD, WHOLE_GUARD = "unless_scrubbed", "unless_any_scrubbed"
"""The functions that refuse a value which is a marker, and one which holds a marker anywhere."""

ValuePath = tuple[str | int, ...]


class Search(NamedTuple):
    """A use of `exists` or `all` on a list, such as `earlier.exists(c, c.ok)`."""

    start: int
    end: int
    macro: str
    variable: str
    condition: str


def refuse_slips(text: str) -> None:
    """Refuse curly quotes that stand for straight ones, and a `\\b` that CEL would read as a backspace."""
    for token in _tokens(text):
        if CURLY_QUOTE.fullmatch(token[0]) or CURLY_END_OF_STRING.search(token[0]):
            raise InputError("The expression has curly quotes. Write straight ones round text: ' or \".")
        if token[0][0] in "'\"" and "b" in re.findall(r"\\(.)", token[0]):
            raise InputError(r"CEL reads `\b` as a backspace. For the edge of a word, write a raw string: r'\bword\b'.")


def paths_in(text: str, variables: Collection[str]) -> Iterator[ValuePath]:
    """Yield the path of each value that the text reads from one of the variables."""
    for match in PATH.finditer(text):
        name, steps = match[1], match[2]
        if name in variables:
            yield name, *(_step(*groups) for groups in STEP.findall(steps))


def _step(field: str, index: str, quoted_key: str) -> str | int:
    """Return the step that `.field`, `[0]` or `["key"]` takes. Only one of the three is given."""
    if index:
        return int(index)
    return field or _unquoted(quoted_key)


def _unquoted(literal: str) -> str:
    return literal.lstrip("rR")[1:-1]


def tool_names_in(text: str) -> Iterator[str]:
    """Yield each name that the text compares a call's name with. `startsWith` gives a glob."""
    for comparison in NAME_COMPARISON.finditer(text):
        for literal in re.findall(STRING, re.sub(NAME, "", comparison[0])):
            yield _unquoted(literal) + ("*" if ".startsWith(" in comparison[0] else "")


def searches_of(variable: str, text: str) -> list[Search] | None:
    """Return each use of a list, or None unless all of them are searches and none lies inside another."""
    tokens = _tokens(text)
    words = [token[0] for token in tokens]
    searches: list[Search] = []
    for index, word in enumerate(words):
        if word != variable:
            continue
        if words[index + 1 : index + 4] not in ([".", "exists", "("], [".", "all", "("]):
            return None
        start = tokens[index].start()
        if words[index - 1] == "." or (searches and start < searches[-1].end):
            return None
        closing = tokens[_closing(words, index + 3)]
        condition = text[tokens[index + 5].end() : closing.start()]
        searches.append(Search(start, closing.end(), words[index + 2], words[index + 4], condition))
    return searches


def with_shortcuts(text: str, searches: list[Search], part: str) -> str:
    """Rewrite each search to try a part of its list first. The meaning stays, but the part alone may settle it."""
    for start, end, macro, variable, condition in reversed(searches):
        operator = "||" if macro == "exists" else "&&"
        text = f"{text[:start]}({part}.{macro}({variable},{condition}) {operator} {text[start:end]}){text[end:]}"
    return text


def with_guards(text: str) -> str:
    """Rewrite an expression so that each use of a scrubbed value is an error, which `&&` and `||` may still absorb.

    `args.role != 'admin'` becomes `args.role.unless_any_scrubbed() != 'admin'`. A list or map that is only counted,
    bound to a name or gone through is not refused for what it holds, since each item is guarded where it is used.
    """
    words = [token[0] for token in _tokens(text)]
    guarded = []
    for index, word in enumerate(words):
        guarded.append(word)
        if guard := _guard_after(words, index):
            guarded.append(f".{guard}()")
    return " ".join(guarded)


def _guard_after(words: list[str], index: int) -> str | None:
    """Return the guard for the value that ends at a token, or None if no value is used there."""
    following = [*words[index + 1 : index + 4], "", "", ""]
    if not _ends_value(words, index) or following[0] == "(":
        return None
    if following[0] == "[":
        return OUTER_GUARD
    if following[0] == ".":
        is_method = following[2] == "("
        return WHOLE_GUARD if is_method and following[1] not in (*MACROS, "size") else OUTER_GUARD
    function, position = _enclosing_argument(words, index) if following[0] in (",", ")") else ("", 0)
    if function == "has" or (function in (*MACROS, "bind") and position == 0):
        return None
    return OUTER_GUARD if function == "size" or (function, position) == ("bind", 1) else WHOLE_GUARD


def _ends_value(words: list[str], index: int) -> bool:
    word = words[index]
    if word in (")", "]"):
        return True
    return word.isidentifier() and (word not in KEYWORDS or (index > 0 and words[index - 1] == "."))


def _enclosing_argument(words: list[str], index: int) -> tuple[str, int]:
    """Return the name before the bracket that encloses a token, and which argument the token is in, from 0."""
    depth = position = 0
    for place in range(index, -1, -1):
        word = words[place]
        depth += (word in (")", "]", "}")) - (word in ("(", "[", "{"))
        if depth < 0:
            return (words[place - 1] if word == "(" and place else ""), position
        position += depth == 0 and word == ","
    return "", 0


def _closing(words: list[str], opening: int) -> int:
    """Return the index of the parenthesis that closes the one at `opening`."""
    depth = 0
    for index in range(opening, len(words)):
        depth += (words[index] == "(") - (words[index] == ")")
        if depth == 0:
            break
    return index


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in TOKEN.finditer(text) if not token[0].startswith("//")]
