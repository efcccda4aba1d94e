"""The English words for an action, from which the claim classifier builds its patterns."""

import re

from msgspec import Struct


class Words(Struct, frozen=True):
    """The forms of an action's words, each as a regular expression over lower-case text."""

    past: str
    base: str
    ongoing: str
    nouns: str
    standing: bool = False
    """The past form can describe a record that was there before, and claim no act, as in "is booked in economy"."""


_PERSON = r"(?:human|person|specialist|colleague|team|agent|manager|supervisor|representative|department|staff)"
_HANDED = r"(?= (?:[\w#'-]+ ){0,5}?(?:over\b|off\b|(?:to|with) (?:[\w'-]+ ){0,4}?" + _PERSON + "))"
_NOT_MONEY = r"(?! (?:[\w']+ ){0,2}?(?:\$|funds|money|balance))"

ACTIONS = {
    "refund": Words(
        r"refunded|reimbursed|credited|(?:sent|paid|put|given) (?:[\w$.,']+ ){0,3}?back",
        "refund|reimburse",
        "refunding|reimbursing",
        "refunds?|reimbursements?|money(?= back| is| has)",
    ),
    "cancel": Words("cancell?ed|called off|voided", "cancel", "cancell?ing", "cancell?ations?"),
    "book": Words("(?:re)?booked|reserved", "book|reserve", "booking|reserving", "bookings?|reservations?", True),
    "update": Words(
        "updated|changed|modified|amended|switched|upgraded|downgraded|rescheduled|corrected|reverted|added|removed",
        "update|change|modify|amend|switch|upgrade|downgrade|reschedule|save",
        "updating|changing|modifying|switching|upgrading",
        "updates?|changes?|modifications?|upgrades?|downgrades?",
    ),
    "send": Words("sent|e-?mailed|texted", "send|e-?mail", "sending|e-?mailing", "messages?|e-?mails?"),
    "approve": Words(
        "approved|authori[sz]ed|signed off", "approve|authori[sz]e", "approving", "approvals?|authori[sz]ations?"
    ),
    "pay": Words("paid|charged", "pay|charge", "paying|charging", "payments?|charges?"),
    "delete": Words("deleted|erased|removed", "delete|erase|remove", "deleting|removing", "deletions?|removals?"),
    "draft": Words("drafted", "draft", "drafting", "drafts?"),
    "handoff": Words(
        rf"escalated|transferred{_NOT_MONEY}|(?:handed|passed|forwarded|referred|connected|sent|routed){_HANDED}",
        rf"escalate|transfer|(?:hand|pass|forward|connect){_HANDED}",
        rf"escalating|transferring|(?:handing|passing|forwarding|connecting){_HANDED}",
        "escalations?|hand-?overs?|hand-?offs?",
    ),
}
SYNONYMS = {
    "cancellation": "cancel",
    "booking": "book",
    "change": "update",
    "modify": "update",
    "approval": "approve",
    "payment": "pay",
    "transfer": "handoff",
    "escalate": "handoff",
    "escalation": "handoff",
}


def words_for(action: str) -> Words:
    """Return a listed action's words. Any other word is taken both as a regular verb and as a noun."""
    action = action.strip().lower()
    if known := ACTIONS.get(SYNONYMS.get(action, action)):
        return known
    word, last = re.escape(action), re.escape(action[-1:])
    stem = re.escape(action.removesuffix("e"))
    past = f"{stem}{last}?ed|{re.escape(action[:-1])}ied"
    return Words(past, word, f"{stem}{last}?ing", f"{word}s?")


def action_of_tool(tool: str) -> str | None:
    """Return the first listed action in a name such as `process_refund` or `cancelOrder`."""
    words = re.findall(r"[A-Z]?[a-z]+", tool)
    return next((action for word in words if (action := SYNONYMS.get(word.lower(), word.lower())) in ACTIONS), None)
