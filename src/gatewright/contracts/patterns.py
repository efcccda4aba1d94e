"""Python's regular expressions, searched in linear time where RE2 can mean the same, and under a time limit if not."""

import re
from functools import cached_property
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from gatewright.contracts.odd_values import ODD_CHARACTER

TIME_LIMIT = 1.0
"""The seconds allowed for a search that may backtrack."""
NON_ASCII_WORD_CHARACTER = re.compile(r"[^\W\x00-\x7f]")
WORD, DIGIT, SPACE = r"\pL\pN_", r"\p{Nd}", r"\t-\r\x1c-\x20\x85\pZ"
CATEGORIES = {"WORD": WORD, "DIGIT": DIGIT, "SPACE": SPACE}
"""What Python's `\\w`, `\\d` and `\\s` hold. RE2's own know only ASCII."""
FLAGS = {re.IGNORECASE: "i", re.DOTALL: "s"}

Node = tuple[Any, Any]
"""An operation and its operands, as Python's own parser gives them."""


class _NeedsBacktrackingError(Exception):
    """The pattern uses something that RE2 lacks, such as look-around or a back-reference."""


class Pattern:
    """A pattern from a contract. One that is not valid raises `re.error`."""

    def __init__(self, text: str) -> None:
        self.text = text
        re.compile(text)
        self._has_boundary = r"\b" in text or r"\B" in text

    def is_in(self, text: str) -> bool | None:
        """Say whether the pattern is found in the text, or return None if the search ran out of time."""
        if self._linear and not (self._has_boundary and NON_ASCII_WORD_CHARACTER.search(text)):
            try:
                return self._linear.search(text.encode()) is not None
            except UnicodeEncodeError:
                return self.is_in(ODD_CHARACTER.sub("\ufffd", text))
        import regex  # Unlike `re`, it can stop a search. RE2's `\b` would take `é` for the end of a word.

        try:
            return regex.search(self.text, text, timeout=TIME_LIMIT) is not None
        except (TimeoutError, regex.error):
            return None

    @cached_property
    def _linear(self) -> Any:
        """The pattern as RE2 compiled it, or None if RE2 cannot mean the same."""
        import re2

        options = re2.Options()
        options.log_errors = False
        options.never_capture = True
        parsed = _parser.parse(self.text)
        try:
            return re2.compile(_group(parsed, parsed.state.flags, is_last=True).encode(), options)
        except (_NeedsBacktrackingError, re2.error):
            return None


def _group(nodes: list[Node], flags: int, is_last: bool) -> str:
    """Write nodes as one group in RE2's syntax. `is_last` says that nothing in the pattern can follow them."""
    if flags & re.ASCII:
        raise _NeedsBacktrackingError
    switched_on = "".join(letter for flag, letter in FLAGS.items() if flags & flag)
    switched_off = "".join(letter for flag, letter in FLAGS.items() if not flags & flag)
    body = "".join(_node(node, flags, is_last and number == len(nodes)) for number, node in enumerate(nodes, 1))
    return f"(?{switched_on}{'-' if switched_off else ''}{switched_off}:{body})"


def _node(node: Node, flags: int, is_last: bool) -> str:
    operation, operands = node
    match operation.name:
        case "LITERAL":
            return _character(operands)
        case "NOT_LITERAL":
            return f"[^{_character(operands)}]"
        case "ANY":
            return "."
        case "IN":
            return _character_class(operands)
        case "AT":
            return _anchor(operands.name, flags, is_last)
        case "BRANCH":
            return f"(?:{'|'.join(_group(branch, flags, is_last) for branch in operands[1])})"
        case "SUBPATTERN":
            _, added, removed, nodes = operands
            return _group(nodes, (flags | added) & ~removed, is_last)
        case "MAX_REPEAT" | "MIN_REPEAT":
            least, most, nodes = operands
            return f"{_group(nodes, flags, is_last=False)}{{{least},{'' if most == _parser.MAXREPEAT else most}}}"
    raise _NeedsBacktrackingError


def _anchor(name: str, flags: int, is_last: bool) -> str:
    if flags & re.MULTILINE and name in ("AT_BEGINNING", "AT_END"):
        return "(?m:^)" if name == "AT_BEGINNING" else "(?m:$)"
    match name:
        case "AT_BEGINNING" | "AT_BEGINNING_STRING":
            return r"\A"
        case "AT_END" if is_last:
            return r"\n?\z"  # Python's `$` also matches before a final line break.
        case "AT_END_STRING":
            return r"\z"
        case "AT_BOUNDARY":
            return r"\b"
    raise _NeedsBacktrackingError


def _character_class(members: list[Node]) -> str:
    held = ""
    lacked = []
    is_negated = False
    for operation, operands in members:
        if operation.name == "NEGATE":
            is_negated = True
        elif operation.name == "LITERAL":
            held += _character(operands)
        elif operation.name == "RANGE":
            held += "-".join(map(_character, operands))
        else:
            category = CATEGORIES[operands.name.rpartition("_")[2]]
            if "_NOT_" in operands.name:
                lacked.append(f"[^{category}]")
            else:
                held += category
    if not is_negated:
        return f"(?:{'|'.join([f'[{held}]', *lacked] if held else lacked)})"
    if lacked:
        raise _NeedsBacktrackingError
    return f"[^{held}]"


def _character(code: int) -> str:
    return f"\\x{{{code:x}}}"
