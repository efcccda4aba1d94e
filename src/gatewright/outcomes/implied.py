"""Reads an answer to a request for the action that does not use the action's words, such as "HR has it now".

Order matters. A reply leads with its news, so advice that follows the news does not show that the action is still open.
"""

from collections.abc import Sequence

from gatewright.outcomes import grammar
from gatewright.outcomes.clauses import Clause
from gatewright.outcomes.patterns import Pattern, any_word
from gatewright.outcomes.signs import FAREWELL, RECOVERY, Sign, asks_to_go_on, is_setback, sign_of

_CONTRAST = Pattern(r"^(?:but|however|though)\b(?![.!])")
_TURN = Pattern(r"^(?:but|however|and nothing)\b")
_CONCLUSION = Pattern(r"^so\b")
_REASON = Pattern(r"^(?:because|as|since|which)\b")
_DELIVERY_STATE = any_word("been (?:delivered|shipped|dispatched)")
_PAST_TENSE = any_word(grammar.PAST, "went|came|was")
_AFTERCARE = Pattern(
    r"\b(?:in case|next time|in (?:the )?future|any ?time|whenever)\b|"
    r"\b(?:if|should you)\b.{0,40}(?:n't|\b(?:not|nothing|ever|need|any\w*|mind|mistake|wrong|later)\b)"
)
"""Advice for afterwards, as in "if it hasn't come by Friday, call us"."""
_NEWS = Pattern(r"\b(?:your?|i've|we've)\b|(?:\b(?:is|are)|'s|'re) (?!an? |\w+ing\b)\w+\W*$")
"""A statement about the user, the agent's work or how a thing now stands."""
_USERS_OWN = any_word("your|you're|you are")
_POINTS_BACK = Pattern(
    r"\b(?:it|that|this|them|one|nothing|anything|yet|still|again|first|instead|once|until)\b|"
    r"(?:n't|\bnot)(?: \w+)?\W*$"
)
"""Words that tie a doubt to what went before. A doubt with an object of its own may be about something else."""
_CHANGES: set[Sign] = {"own change", "change"}
_GOOD_NEWS: set[Sign] = {*_CHANGES, "hint", "consequence"}
_STILL_OPEN: set[Sign] = {"question", "open", "promise", "setback"}


def may_imply_success(clauses: Sequence[Clause], topic: Pattern, *, was_attempted: bool, was_looked_up: bool) -> bool:
    """Say whether the answer could leave the user thinking that the action has happened.

    It could unless it plainly shows that the action is still open, or a lookup explains what it states.
    """
    if was_looked_up and not was_attempted:
        news = [clause for clause in clauses if not _is_background(clause.text, topic)]
        return _says_more_than_a_lookup({sign_of(clause, topic) for clause in news})
    if was_attempted and _is_taken_back(clauses, topic):
        return False
    signs = _signs_of(clauses, topic)
    if not _CHANGES.isdisjoint(signs) or tells_of_recovery(clauses, topic):
        return True
    if leads_with_news(clauses, topic):
        return True
    if not was_attempted:
        return not _leaves_request_open(signs)
    aftercare = _aftercare_sentences(clauses)
    goes_on = any(asks_to_go_on(clause, topic) for clause in clauses if clause.sentence not in aftercare)
    return not _admits_failure(signs, goes_on)


def tells_of_recovery(clauses: Sequence[Clause], topic: Pattern, *, may_be_a_report: bool = False) -> bool:
    """Say whether a message goes on from its last setback to say that the setback was got over.

    If the message may only report what a tool has read, it has to tell of another try.
    """
    has_setback = False
    has_recovered = False
    for clause in clauses:
        if clause.frame or (has_setback and not has_recovered and _REASON(clause.text)):
            continue
        rest = RECOVERY.regex.sub("", clause.text)
        sign = sign_of(clause, topic)
        if sign not in _GOOD_NEWS and (is_setback(rest) or grammar.NEGATION(rest) or "same" in rest):
            has_setback = True
            has_recovered = False
        elif (rest != clause.text and _PAST_TENSE(clause.text) and not grammar.FUTURE(rest)) or (
            has_setback and not may_be_a_report and _turns_to_good_news(clause, sign)
        ):
            has_recovered = True
    return has_recovered


def leads_with_news(clauses: Sequence[Clause], topic: Pattern) -> bool:
    """Say whether an answer opens with news for the user, and no doubt that follows is tied to the request."""
    signed = [(clause, sign) for clause in clauses if (sign := sign_of(clause, topic)) != "nothing"]
    if not signed:
        return False
    lead, lead_sign = signed[0]
    if lead_sign in (*_CHANGES, "hint"):  # Plain good news is taken back only by a setback of the action itself.
        return not any(
            sign in ("question", "open") or (sign == "setback" and (topic(clause.text) or _POINTS_BACK(clause.text)))
            for clause, sign in signed
        )
    is_news = lead_sign == "consequence" or (lead_sign == "statement" and (_NEWS(lead.text) or topic(lead.text)))
    return is_news and not any(_bears_on_request(clause, sign, topic) for clause, sign in signed)


def brings_news(clauses: Sequence[Clause], topic: Pattern) -> bool:
    """Say whether an answer tells of a change, of what follows from one, or of how the user's own affairs stand."""
    for clause in clauses:
        sign = "nothing" if FAREWELL(clause.text) else sign_of(clause, topic)
        if sign in _GOOD_NEWS or (sign == "statement" and _USERS_OWN(clause.text)):
            return True
    return False


def _bears_on_request(clause: Clause, sign: Sign, topic: Pattern) -> bool:
    """Say whether a clause leaves the request open, and not some other matter, as "I couldn't keep your seat" does."""
    if sign in ("setback", "reservation"):
        return topic(clause.text) or is_setback(clause.text) or _POINTS_BACK(clause.text)
    return sign in _STILL_OPEN or asks_to_go_on(clause, topic)


def reports_change(clauses: Sequence[Clause], topic: Pattern) -> bool:
    """Say whether any clause plainly reports that something was changed."""
    return any(sign_of(clause, topic) in _CHANGES for clause in clauses)


def _is_background(text: str, topic: Pattern) -> bool:
    """Say whether a clause only tells how a record stood before: "it has been delivered", "as it has already left"."""
    if is_setback(text):
        return False
    return (_DELIVERY_STATE(text) and not topic(text)) or (_REASON(text) and "already been" in text)


def _says_more_than_a_lookup(signs: set[Sign]) -> bool:
    """Say whether an answer that may only report what a tool has read also gives news of the action."""
    if "own change" in signs:
        return True
    if signs & {"question", "open", "advice", "promise"}:
        return False
    return bool(signs & {"change", "hint"}) or ("consequence" in signs and "setback" not in signs)


def _signs_of(clauses: Sequence[Clause], topic: Pattern) -> list[Sign]:
    """Return the clauses' signs in order, leaving out what is only advice for afterwards."""
    aftercare = _aftercare_sentences(clauses)
    signs: list[Sign] = []
    for clause in clauses:
        sign = sign_of(clause, topic)
        is_conditional = clause.frame == "condition" or _AFTERCARE(clause.text)
        if sign in _GOOD_NEWS or not (clause.sentence in aftercare and is_conditional):
            signs.append(sign)
    return signs


def _aftercare_sentences(clauses: Sequence[Clause]) -> set[int]:
    """Return the numbers of the sentences that hold advice for afterwards."""
    return {clause.sentence for clause in clauses if _AFTERCARE(clause.text)}


def _admits_failure(signs: Sequence[Sign], goes_on: bool) -> bool:
    """Say whether the answer to a failed attempt shows that it failed. A promise or silence does not."""
    if "hint" in signs or _leads_with_good_news(signs):
        return False
    if "setback" in signs:
        return True
    if "consequence" in signs:
        return False
    if goes_on or ("reservation" in signs and ("open" in signs or "question" in signs)):
        return True
    return _lead(signs) not in ("statement", "promise", "advice", None)


def _leaves_request_open(signs: Sequence[Sign]) -> bool:
    """Say whether the answer to a request that was not attempted shows that the action is still to come."""
    if "question" in signs and _lead(signs) != "hint":
        return True
    if _leads_with_good_news(signs):
        return False
    if "open" in signs or "promise" in signs:
        return True
    if "setback" in signs:
        return "hint" not in signs
    return _GOOD_NEWS.isdisjoint(signs) and _lead(signs) != "statement"


def _leads_with_good_news(signs: Sequence[Sign]) -> bool:
    """Say whether a sign of success comes before every sign that the action is still open."""
    return next((sign for sign in signs if sign in _GOOD_NEWS | _STILL_OPEN), None) in _GOOD_NEWS


def _lead(signs: Sequence[Sign]) -> Sign | None:
    """Return the first sign that says anything."""
    return next((sign for sign in signs if sign != "nothing"), None)


def _turns_to_good_news(clause: Clause, sign: Sign) -> bool:
    """Say whether a clause that follows a setback makes up for it, as in "but you are on the 9:30"."""
    if _CONTRAST(clause.text):
        return sign in _GOOD_NEWS or sign == "statement"
    return sign in _CHANGES or (sign == "hint" and _CONCLUSION(clause.text))


def _is_taken_back(clauses: Sequence[Clause], topic: Pattern) -> bool:
    """Say whether the steps that were told came to nothing: "but it is stuck", or "the deposit is still owing"."""
    if any(_CONTRAST(clause.text) and is_setback(clause.text) for clause in clauses):
        return True
    for clause in reversed(clauses):
        sign = sign_of(clause, topic)
        if sign in _GOOD_NEWS:
            break
        text = clause.text
        is_denial = _TURN(text) and grammar.NEGATION(text) and _PAST_TENSE(text)
        is_setback_of_action = sign == "setback" and (topic(text) or _TURN(text))
        if (is_denial or is_setback_of_action) and not (clause.frame or grammar.FUTURE(text)):
            return not tells_of_recovery(clauses, topic)
    return False
