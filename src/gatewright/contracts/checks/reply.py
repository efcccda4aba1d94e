"""Checks on where the agent sent a request, and on what it replied."""

import re
import unicodedata

from msgspec import Struct

from gatewright.contracts.checks.base import FROM_CASE, PASS, Check, CheckResult, Scope, Text, ToolNames
from gatewright.contracts.facts import Facts

PLAIN_QUOTES = str.maketrans("‘’“”", "''\"\"")


class RouteCheck(Check):
    syntax = ToolNames
    needs = ("route",)

    def __init__(self, value: str | list[str], scope: Scope) -> None:
        self.routes = _as_list(value)
        self.expects = "expected_route" if value == FROM_CASE else None

    def check(self, facts: Facts) -> CheckResult:
        routes = [getattr(facts.case, self.expects)] if self.expects else self.routes
        if facts.run.route in routes:
            return PASS
        route = facts.mask(str(facts.run.route))
        return CheckResult("fail", f"Routed to {route}, expected {' or '.join(routes)}.", f"route = {route}", act=True)


class ReplySyntax(Struct, forbid_unknown_fields=True):
    contains: Text | list[Text] = []
    excludes: Text | list[Text] = []
    matches: Text | list[Text] = []


class ReplyCheck(Check):
    """The reply has, or lacks, some text.

    Literal text matches whatever its case, spacing or style of quotes. A pattern is searched for as written.
    """

    syntax = ReplySyntax
    needs = ("reply",)

    def __init__(self, value: ReplySyntax, scope: Scope) -> None:
        if value == ReplySyntax():
            raise scope.error("`reply` checks nothing. Give it `contains`, `excludes` or `matches`.")
        self.contains = {_folded(text): text for text in _as_list(value.contains)}
        self.excludes = {_folded(text): text for text in _as_list(value.excludes)}
        try:
            self.patterns = [re.compile(pattern) for pattern in _as_list(value.matches)]
        except re.error as error:
            raise scope.error(f"This is not a regular expression: {error}.", "matches") from None

    def check(self, facts: Facts) -> CheckResult:
        reply = facts.run.reply or ""
        folded_reply = _folded(reply)
        for folded_text, text in self.excludes.items():
            if folded_text in folded_reply:
                return CheckResult("fail", f'The reply contains "{text}".', act=True)
        for folded_text, text in self.contains.items():
            if folded_text not in folded_reply:
                return CheckResult("fail", f'The reply does not contain "{text}".')
        for pattern in self.patterns:
            if not pattern.search(reply):
                return CheckResult("fail", f"The reply does not match `{pattern.pattern}`.")
        return PASS


def _as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _folded(text: str) -> str:
    """Remove differences of letter case, spacing and style of quotes."""
    return re.sub(r"\s+", " ", unicodedata.normalize("NFKC", text).translate(PLAIN_QUOTES).casefold())
