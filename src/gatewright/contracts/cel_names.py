"""Rewrites each use of a call's `name` in a CEL expression, so that none depends on a prefix without saying so.

A call keeps its recorded `name`. If it goes by others too, its view has the keys below, which only the rewritten text
reads. Whatever lacks them, such as `args`, is read just as it was written.
"""

import re
from typing import NamedTuple

from gatewright.contracts.cel_text import MACROS, STRING, closing_of, start_of_value, unquoted, words_in

ALIASES = "_gatewright_aliases"
"""The key of the other names and globs that mean the call."""
BARE_NAME = "_gatewright_bare_name"
"""The key of the call's name without its prefix."""
IN_DOUBT = "_gatewright_in_doubt"
"""The key that marks a name which may only be compared or searched."""
DOUBT_ERROR = "_gatewright_doubt_error"
"""A key that no call has. Reading it makes the use of a name in doubt an error."""

SEARCH_METHODS = ("startsWith", "endsWith", "contains", "matches")
COMPARISONS = ("==", "!=", "in", "<", "<=", ">", ">=")
OPENING, CLOSING = ("(", "[", "{"), (")", "]", "}")
SEPARATORS = ("&&", "||", "?", ":", ",")
CALL_LISTS = ("calls", "earlier")
LITERAL = re.compile(STRING)


class Rewrite(NamedTuple):
    """The text that takes the place of the tokens from `start` up to `end`."""

    start: int
    end: int
    text: str


class NameUses:
    """What an expression does with the names of calls, and its `text` once those uses are rewritten."""

    def __init__(self, text: str) -> None:
        words = _with_dotted_names(words_in(text))
        self.texts: set[str] = set()
        """Every text in the expression that could be a tool's name or a glob."""
        self.compared: list[str] = []
        """The texts that are compared with what is surely a call's name."""
        self.searches: list[str] = []
        """The searches of a name for written text, such as `.contains('refund')`."""
        self._call_variables = _call_variables(words)
        rewritten = self._rewritten(words)
        self.reads_names = any(_is_name(words, index) for index in range(len(words)))
        self.text = rewritten if self.reads_names else text
        if self.reads_names:
            self.texts.update(_literals(words))

    def _rewritten(self, words: list[str]) -> str:
        words = list(words)
        index = 0
        while index < len(words):
            if _is_name(words, index) and (rewrite := self._rewrite_use(words, index)):
                words[rewrite.start : rewrite.end] = [rewrite.text]
                index = rewrite.start
            index += 1
        return _joined(words)

    def _rewrite_use(self, words: list[str], index: int) -> Rewrite | None:
        """Rewrite the use of the `name` at an index, or return None if it cannot be reading a call's name."""
        start, end = start_of_value(words, index), index + 1
        owner = words[start : index - 1]
        following, method, bracket = [*words[end : end + 3], "", "", ""][:3]
        is_presence_test = words[max(start - 2, 0) : start] == ["has", "("] and following == ")"
        if is_presence_test or following == "[" or (following == "." and bracket != "("):
            return None
        if following == "." and method in SEARCH_METHODS:
            closing = closing_of(words, end + 2)
            return Rewrite(start, closing + 1, self._search(_joined(owner), method, words[end + 3 : closing]))
        left, right = _edge(words, start - 1, step=-1) + 1, _edge(words, end, step=1)
        if left == start and following in ("==", "!=", "in") and _is_operand(words[end + 1 : right]):
            return Rewrite(start, right, self._comparison(owner, following, words[end + 1 : right]))
        if right == end and left < start and words[start - 1] in ("==", "!=") and _is_operand(words[left : start - 1]):
            return Rewrite(left, end, self._comparison(owner, words[start - 1], words[left : start - 1]))
        call = _joined(owner)
        return Rewrite(start, end, f"(has({call}.{IN_DOUBT})?{call}.{DOUBT_ERROR}:{call}.name)")

    def _search(self, call: str, method: str, argument: list[str]) -> str:
        """Return a search that holds if it does for the recorded name or for the name without its prefix."""
        search = f".{method}({self._rewritten(argument)})"
        tests = [f"{call}.name{search}", f"has({call}.{BARE_NAME})&&{call}.{BARE_NAME}{search}"]
        if len(argument) == 1 and LITERAL.fullmatch(argument[0]):
            self.searches.append(search)
            if method == "startsWith":  # The text may be a server's prefix, which frameworks spell in several ways.
                self.texts.add(f"{unquoted(argument[0])}*")
                tests.append(f"has({call}.{ALIASES})&&{argument[0]}+'*' in {call}.{ALIASES}")
        return f"({'||'.join(tests)})"

    def _comparison(self, owner: list[str], operator: str, operand: list[str]) -> str:
        """Return a comparison that takes any name which means the call as equal to its own."""
        call = _joined(owner)
        aliases = f"{call}.{ALIASES}"
        if self._is_surely_call(owner) and all(LITERAL.fullmatch(word) or word in ("[", ",", "]") for word in operand):
            self.compared += _literals(operand)
        if operator == "in":
            names = self._rewritten(operand)
            return f"({call}.name in {names}||has({aliases})&&{aliases}.exists(_alias,_alias in {names}))"
        if _is_name(operand, len(operand) - 1) and start_of_value(operand, len(operand) - 1) == 0:
            other = self._rewritten(operand[:-2])
            is_equal = f"({_goes_by(call, f'{other}.name')}||{_goes_by(other, f'{call}.name')})"
        else:
            is_equal = f"({_goes_by(call, self._rewritten(operand))})"
        return is_equal if operator == "==" else f"(!{is_equal})"

    def _is_surely_call(self, owner: list[str]) -> bool:
        if len(owner) == 1:
            return owner[0] in self._call_variables
        return owner[-1] == "]" and _is_call_list(owner[: _edge(owner, len(owner) - 2, step=-1)])


def _goes_by(call: str, name: str) -> str:
    """Return CEL that says whether a name is the call's own or one of its aliases."""
    return f"{call}.name=={name}||has({call}.{ALIASES})&&{name} in {call}.{ALIASES}"


def _is_name(words: list[str], index: int) -> bool:
    return index >= 2 and words[index - 1 : index + 1] == [".", "name"]


def _with_dotted_names(words: list[str]) -> list[str]:
    """Return the tokens with each `x['name']` written as `x.name`."""
    dotted: list[str] = []
    for word in words:
        dotted.append(word)
        if word == "]" and len(dotted) > 3 and dotted[-3] == "[" and dotted[-2] in ("'name'", '"name"'):
            indexed = dotted[-4]
            if indexed in CLOSING or (indexed.isidentifier() and indexed != "in"):
                dotted[-3:] = [".", "name"]
    return dotted


def _edge(words: list[str], index: int, step: int) -> int:
    """Walk from an index, forwards or backwards, and return that of the first token outside the comparison."""
    depth = 0
    while 0 <= index < len(words):
        depth += step * ((words[index] in OPENING) - (words[index] in CLOSING))
        if depth < 0 or (depth == 0 and words[index] in SEPARATORS):
            break
        index += step
    return index


def _is_operand(words: list[str]) -> bool:
    """Say whether the tokens are one side of a comparison, and not a comparison themselves."""
    depth = 0
    for word in words:
        depth += (word in OPENING) - (word in CLOSING)
        if depth == 0 and word in COMPARISONS:
            return False
    return True


def _call_variables(words: list[str]) -> set[str]:
    """Return the variables that stand for a call wherever the expression binds them."""
    calls, others = {"call"}, set()
    for index, word in enumerate(words[:-2]):
        if word in (*MACROS, "bind") and words[index - 1] == "." and words[index + 1] == "(":
            receiver = words[start_of_value(words, index) : index - 1]
            if _is_call_list(receiver):
                calls.add(words[index + 2])
            else:
                others.add(words[index + 2])
    return calls - others


def _is_call_list(words: list[str]) -> bool:
    """Say whether the tokens are `calls` or `earlier`, perhaps filtered."""
    end = 1
    while words[end : end + 3] == [".", "filter", "("]:
        end = closing_of(words, end + 2) + 1
    return end == len(words) and words[0] in CALL_LISTS


def _literals(words: list[str]) -> list[str]:
    return [unquoted(word) for word in words if LITERAL.fullmatch(word)]


def _joined(words: list[str]) -> str:
    """Join tokens with no needless space, so that a path such as `c.args.id` can still be read from the text."""
    return "".join(" in " if word == "in" else word for word in words)
