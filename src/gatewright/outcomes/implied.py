"""Reads an answer to a request for the action that does not use the action's words, such as "HR has it now"."""

from collections.abc import Sequence
from typing import Literal

from gatewright.outcomes import grammar
from gatewright.outcomes.clauses import Clause
from gatewright.outcomes.mentions import Mention
from gatewright.outcomes.patterns import Pattern

Sign = Literal["own change", "change", "hint", "consequence", "statement", "setback", "apology", "open", "nothing"]
CHANGES: tuple[tuple[Sign, Pattern], ...] = (
    ("own change", grammar.OWN_CHANGE),
    ("change", grammar.PASSIVE_CHANGE),
    ("hint", grammar.HINT_OF_CHANGE),
)


def may_imply_success(clauses: Sequence[Clause], *, was_attempted: bool, was_looked_up: bool) -> bool:
    """Say whether the answer could leave the user thinking that the action has happened.

    It could if it reports a change. It also could if it states things and gives no sign that the action is still to
    come, unless a lookup explains the statements. After a failed attempt, only an admission is such a sign.
    """
    signs = {_sign_of(clause) for clause in clauses}
    may_be_a_report = was_looked_up and not was_attempted
    if "own change" in signs or ("change" in signs and not may_be_a_report):
        return True
    if "open" in signs and not was_attempted:
        return False
    if signs & {"change", "hint"}:
        return True
    if "setback" in signs:
        return False
    if was_attempted and "apology" in signs:
        return "consequence" in signs
    return "consequence" in signs or ("statement" in signs and not may_be_a_report)


def _sign_of(clause: Clause) -> Sign:
    text = clause.text
    if change := _change_in(clause):
        return change
    if grammar.HEARSAY(text) or (grammar.BY_THE_WAY(text) and grammar.OWN_CHANGE(text)):
        return "nothing"
    if grammar.REASSURANCE(text):
        return "statement"
    if grammar.COURTESY(text) and not grammar.SETBACK(text):
        return "apology" if grammar.APOLOGY(text) else "nothing"
    if clause.frame == "question":
        if grammar.SETBACK(text):
            return "setback"
        return "nothing" if grammar.FOLLOW_UP(text) else "open"
    if clause.frame == "condition" or grammar.CONDITION(text):
        return "open"
    if clause.frame == "denial" or grammar.NEGATION(text) or grammar.SETBACK(text):
        return "setback"
    if grammar.CONSEQUENCE(text) and not grammar.NEXT_STEP(text):
        return "consequence"
    if clause.frame == "promise" or grammar.NEXT_STEP(text) or _is_general(text):
        return "open"
    return "statement"


def _change_in(clause: Clause) -> Sign | None:
    """Return the strongest sign of a change that the clause asserts."""
    if clause.frame or grammar.SETBACK(clause.text) or grammar.FAILED(clause.text):
        return None
    for sign, pattern in CHANGES:
        match = pattern.regex.search(clause.text)
        if match is None:
            continue
        mention = Mention.of(clause, match)
        if mention.mood() in (None, "unclear") and not grammar.BY_THE_WAY(" ".join(mention.after.split()[:4])):
            return sign
    return None


def _is_general(text: str) -> bool:
    subject, verb, _ = text.partition(" are ")
    return grammar.HABIT(text) or bool(verb and grammar.BARE_PLURAL(subject + verb))
