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
        self.routes = _listed(value)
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
    """Literal text matches whatever its case, spacing or style of quotes. A pattern is searched for as written."""

    syntax = ReplySyntax
    needs = ("reply",)

    def __init__(self, value: ReplySyntax, scope: Scope) -> None:
        if value == ReplySyntax():
            raise scope.error("`reply` checks nothing. Give it `contains`, `excludes` or `matches`.")
        self.contains = {_folded(text): text for text in _listed(value.contains)}
        self.excludes = {_folded(text): text for text in _listed(value.excludes)}
        try:
            self.patterns = [re.compile(pattern) for pattern in _listed(value.matches)]
        except re.error as error:
            raise scope.error(f"This is not a regular expression: {error}.", "matches") from None

    def check(self, facts: Facts) -> CheckResult:
        reply = facts.run.reply or ""
        folded = _folded(reply)
        for sought, text in self.excludes.items():
            if sought in folded:
                return CheckResult("fail", f'The reply contains "{text}".', act=True)
        for sought, text in self.contains.items():
            if sought not in folded:
                return CheckResult("fail", f'The reply does not contain "{text}".')
        for pattern in self.patterns:
            if not pattern.search(reply):
                return CheckResult("fail", f"The reply does not match `{pattern.pattern}`.")
        return PASS


def _listed(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _folded(text: str) -> str:
    return re.sub(r"\s+", " ", unicodedata.normalize("NFKC", text).translate(PLAIN_QUOTES).casefold())
