"""Checks on where the agent sent a request, and on what it replied."""

import re
import unicodedata

from msgspec import Struct

from gatewright.contracts.checks.base import FROM_CASE, PASS, Check, CheckResult, Scope, Text, ToolNames, worst
from gatewright.contracts.facts import Facts
from gatewright.contracts.patterns import Pattern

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
    `excludes` reads all that the agent said in the run, and the others read its last words.
    """

    syntax = ReplySyntax
    needs = ("reply",)

    def __init__(self, value: ReplySyntax, scope: Scope) -> None:
        if value == ReplySyntax():
            raise scope.error("`reply` checks nothing. Give it `contains`, `excludes` or `matches`.")
        self.contains = {_folded(text): text for text in _as_list(value.contains)}
        self.excludes = {_folded(text): text for text in _as_list(value.excludes)}
        try:
            self.patterns = [Pattern(pattern) for pattern in _as_list(value.matches)]
        except (re.error, OverflowError) as error:
            raise scope.error(f"This is not a regular expression: {error}.", "matches") from None

    def check(self, facts: Facts) -> CheckResult:
        excluded = self._check_excluded(facts) if self.excludes else PASS
        if excluded.status == "fail" or not (self.contains or self.patterns):
            return excluded
        return worst([excluded, self._check_required(facts.run.reply or "")], PASS)

    def check_without(self, kind: str, facts: Facts) -> CheckResult:
        excluded = self._check_excluded(facts)
        return excluded if excluded.status == "fail" else super().check_without(kind, facts)

    def _check_excluded(self, facts: Facts) -> CheckResult:
        result = PASS
        for number, message in enumerate(facts.run.messages, 1):
            if message.role != "assistant" or not message.text:
                continue
            said = _folded(message.text)
            for folded_text, text in self.excludes.items():
                if folded_text in said:
                    subject = "The reply" if message.text == facts.run.reply else f"Message {number}"
                    return CheckResult("fail", f'{subject} contains "{text}".', act=True)
            if facts.hides_what_was_said(message.text):
                result = CheckResult("unknown", f"Message {number} was scrubbed before it was exported.")
        return result

    def _check_required(self, reply: str) -> CheckResult:
        folded_reply = _folded(reply) if self.contains else ""
        for folded_text, text in self.contains.items():
            if folded_text not in folded_reply:
                return CheckResult("fail", f'The reply does not contain "{text}".')
        result = PASS
        for pattern in self.patterns:
            is_found = pattern.is_in(reply)
            if is_found is None:
                advice = "Write it without look-around, back-references or nested repeats."
                result = CheckResult("unknown", f"The search for `{pattern.text}` ran out of time. {advice}")
            elif not is_found:
                return CheckResult("fail", f"The reply does not match `{pattern.text}`.")
        return result


def _as_list(value: str | list[str]) -> list[str]:
    return [value] if isinstance(value, str) else value


def _folded(text: str) -> str:
    """Remove differences of letter case, spacing and style of quotes."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(PLAIN_QUOTES)
    # The dots keep a space at either end, which `split` would drop. It is several times faster than a pattern.
    return " ".join(f".{text.casefold()}.".split())[1:-1]
