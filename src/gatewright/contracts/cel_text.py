"""Reads and rewrites the text of CEL expressions. The CEL library gives no syntax tree to work on."""

import re
from collections.abc import Collection, Iterator
from typing import NamedTuple

from gatewright.errors import InputError

TRIPLE_QUOTED = r"'''[\s\S]*?'''" r'|"""[\s\S]*?"""'
STRING = rf"""(?:[rR](?:{TRIPLE_QUOTED}|"[^"]*"|'[^']*')|{TRIPLE_QUOTED}|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')"""
STEP = re.compile(rf"\.(\w+)\b(?!\s*\()|\[(\d+)\]|\[({STRING})\]")
PATH = re.compile(rf"{STRING}|//.*|(?<![\w.])([A-Za-z_]\w*)((?:{STEP.pattern})*)")
"""A name with its steps, such as `args.items[0]`. Strings and comments are matched too, to skip names inside them."""
TOKEN = re.compile(rf"//.*|[bB]?{STRING}|\d+(?:\.\d+)?(?:[eE][-+]\d+)?\w*|\w+|[=!<>]=|&&|\|\||\S")
CURLY_QUOTE = re.compile("[‘’‚“”„«»]")
CURLY_END_OF_STRING = re.compile(r"[’”]\)?\s*(?:&&|\|\|)")
MACROS = ("all", "exists", "exists_one", "filter", "map", "sortBy")
NAMESPACES = ("cel", "strings", "lists")
KEYWORDS = ("in", "true", "false", "null")
"""Names that never stand for a value which could have been scrubbed."""
SIZE_GUARD, MEMBER_GUARD, VALUE_GUARD = "sized_unless_scrubbed", "searched_unless_scrubbed", "used_unless_scrubbed"
"""The functions that refuse a scrubbed value before `size`, after `in`, and anywhere else."""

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
    return field or unquoted(quoted_key)


def unquoted(literal: str) -> str:
    """Return a string's text without its quotes. Escapes stay as they were written."""
    quoted = literal.lstrip("rR")
    return quoted[3:-3] if quoted.startswith(("'''", '"""')) else quoted[1:-1]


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
        closing = tokens[closing_of(words, index + 3)]
        condition = text[tokens[index + 5].end() : closing.start()]
        searches.append(Search(start, closing.end(), words[index + 2], words[index + 4], condition))
    return searches


def with_shortcuts(text: str, searches: list[Search], part: str) -> str:
    """Rewrite each search to try a part of its list first. The meaning stays, but the part alone may settle it."""
    for start, end, macro, variable, condition in reversed(searches):
        operator = "||" if macro == "exists" else "&&"
        text = f"{text[:start]}({part}.{macro}({variable},{condition}) {operator} {text[start:end]}){text[end:]}"
    return text


def with_safe_bindings(text: str) -> str:
    """Rewrite each `cel.bind` that has an `exists` or `all` outside it as a `map` over one item.

    When such a search ends early, the CEL library keeps its next item, and gives that to a binding as its value.
    """
    words = words_in(text)
    searches = [index for index in range(len(words)) if words[index : index + 2] in (["exists", "("], ["all", "("])]
    rewritten = list(words)
    for start in range(len(words)):
        if words[start : start + 4] != ["cel", ".", "bind", "("]:
            continue
        end = closing_of(words, start + 3)
        comma = next(i for i in range(start + 6, end) if words[i] == "," and _is_outermost(words[start + 6 : i]))
        if not all(comma < index < end for index in searches):
            rewritten[start : start + 6] = ["[", "", "", "", "", ""]
            rewritten[comma] = f"].map({words[start + 4]},"
            rewritten[end] = ")[0]"
    return text if rewritten == words else " ".join(rewritten)


def _is_outermost(words: list[str]) -> bool:
    """Say whether every bracket that the tokens open is closed again."""
    return sum(word in ("(", "[", "{") for word in words) == sum(word in (")", "]", "}") for word in words)


def with_guards(text: str) -> str:
    """Rewrite an expression so that each use of a scrubbed value is an error, which `&&` and `||` may still absorb.

    Each value is handed to a guard where it is used. A list or map that is only counted, bound to a name or gone
    through is not refused for what it holds, since each item is guarded where it is used in turn.
    """
    words = words_in(text)
    guarded = list(words)
    for index in range(len(words)):
        if guard := _guard_after(words, index):
            start = start_of_value(words, index)
            guarded[start] = f"[{guarded[start]}"
            guarded[index] += f"].filter(_value, {guard}(_value))[0]"
    return " ".join(guarded)


def _guard_after(words: list[str], index: int) -> str | None:
    """Return the guard for the value that ends at a token, or None if no value is used there."""
    following, method, bracket = [*words[index + 1 : index + 4], "", "", ""][:3]
    if not _ends_value(words, index) or following in ("(", "["):
        return None
    if following == ".":
        if bracket != "(" or method in MACROS or words[index] in NAMESPACES:
            return None
        return SIZE_GUARD if method == "size" else VALUE_GUARD
    start = start_of_value(words, index)
    preceding = words[start - 1] if start else ""
    if preceding == "in":
        return MEMBER_GUARD
    if preceding not in ("(", ",") or following not in (",", ")"):
        return VALUE_GUARD
    function, position = _enclosing_argument(words, index)
    if function == "has" or (function in MACROS and position == 0) or (function == "bind" and position < 2):
        return None
    return SIZE_GUARD if function == "size" else VALUE_GUARD


def start_of_value(words: list[str], end: int) -> int:
    """Return the index of the first token of a value such as `args.items[0].size()`, given that of its last."""
    depth = 0
    for index in range(end, 0, -1):
        word, preceding = words[index], words[index - 1]
        depth += (word in (")", "]", "}")) - (word in ("(", "[", "{"))
        is_applied = word in ("(", "[") and (
            preceding in (")", "]") or (preceding.isidentifier() and preceding != "in")
        )
        if depth == 0 and not is_applied and "." not in (word, preceding):
            return index
    return 0


def _ends_value(words: list[str], index: int) -> bool:
    word = words[index]
    if word == ")":  # Other functions give only what they made from guarded values.
        return _enclosing_argument(words, index - 1)[0] in ("filter", "sortBy")
    if word == "]":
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


def closing_of(words: list[str], opening: int) -> int:
    """Return the index of the parenthesis that closes the one at `opening`."""
    depth = 0
    for index in range(opening, len(words)):
        depth += (words[index] == "(") - (words[index] == ")")
        if depth == 0:
            break
    return index


def words_in(text: str) -> list[str]:
    """Return the text of each token, without the comments."""
    return [token[0] for token in _tokens(text)]


def _tokens(text: str) -> list[re.Match[str]]:
    return [token for token in TOKEN.finditer(text) if not token[0].startswith("//")]
