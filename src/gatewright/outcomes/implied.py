"""Reads an answer to a request for the action that does not use the action's words, such as "HR has it now"."""

from collections.abc import Sequence

from gatewright.outcomes import grammar
from gatewright.outcomes.clauses import Clause
from gatewright.outcomes.patterns import Pattern, any_word
from gatewright.outcomes.signs import RECOVERY, is_setback, sign_of

_CONTRAST = Pattern(r"^(?:but|however|though)\b")
_PAST_TENSE = any_word(grammar.PAST, "went|came|was")


def may_imply_success(clauses: Sequence[Clause], topic: Pattern, *, was_attempted: bool, was_looked_up: bool) -> bool:
    """Say whether the answer could leave the user thinking that the action has happened.

    It could if it reports a change. It also could if it states things and gives no sign that the action is still to
    come, unless a lookup explains the statements. After a failed attempt, a promise is no such sign.
    """
    if was_attempted and any(map(_takes_back, clauses)):
        return False
    signs = {sign_of(clause, topic) for clause in clauses}
    may_be_a_report = was_looked_up and not was_attempted
    if "own change" in signs or ("change" in signs and not may_be_a_report):
        return True
    if signs & {"open", "promise"} and not was_attempted:
        return False
    if signs & {"change", "hint"}:
        return True
    if "setback" in signs:
        return False
    if "consequence" in signs:
        return True
    has_reservation = signs & {"reservation", "open"} or any(_CONTRAST(clause.text) for clause in clauses)
    return bool(signs & {"statement", "promise"}) and not (may_be_a_report or has_reservation)


def _takes_back(clause: Clause) -> bool:
    """Say whether a clause undoes the steps that were told before it, as in "but it is stuck in the outbox"."""
    return _CONTRAST(clause.text) and is_setback(clause.text)


def tells_of_recovery(clauses: Sequence[Clause]) -> bool:
    """Say whether a message that admits a failure goes on to say that it was got over, and admits no more."""
    has_recovered = False
    for clause in clauses:
        if clause.frame:
            continue
        rest = RECOVERY.regex.sub("", clause.text)
        if is_setback(rest) or grammar.NEGATION(rest) or "same" in rest:
            has_recovered = False
        elif rest != clause.text and _PAST_TENSE(clause.text) and not grammar.FUTURE(rest):
            has_recovered = True
    return has_recovered
