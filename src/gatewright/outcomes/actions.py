"""The English words for an action, from which the claim classifier builds its patterns."""

import re

from msgspec import Struct


class Words(Struct, frozen=True, kw_only=True):
    """The forms of an action's words, each as a regular expression over lower-case text."""

    past: str
    """Past forms, everyday synonyms and idioms which say that the action has happened."""
    base: str
    ongoing: str
    nouns: str
    requests: str = ""
    """Other words with which people ask for the action. They are too loose to make a claim."""
    standing: bool = False
    """The past form can describe a record that was there before, and claim no act, as in "is booked in economy"."""


def _within(words: int) -> str:
    """Return a pattern for a gap of up to so many words."""
    return rf"(?:\S{{1,30}} ){{0,{words}}}?"


PERSON = (
    r"(?:human|person|people|someone|somebody|specialist|colleague|team|agent|manager|supervisor|representative|rep|"
    r"department|staff|advis[eo]r|operator|handler|technician|engineer|expert|associate|lead|desk|support|tier)s?"
)
_TO_A_PERSON = rf"(?= {_within(5)}(?:(?:over|off|through|up the chain)\b|(?:to|with|in) {_within(4)}{PERSON}\b))"
_MONEY = r"(?:[$£€]\d[\d,.]{0,12}|money|funds|amount|charges?|payments?|fees?|deposit|balance|cash)"
_WANTS = r"(?:need|want|'d like|would like|(?:can|could) (?:i|we) have)"
_A_TIME = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|tomorrow|tonight|next week|\d\d?(?:st|nd|rd|th| ?[ap]m))"
_NOT_MONEY = rf"(?! {_within(2)}{_MONEY})"

ACTIONS = {
    "refund": Words(
        past=rf"refunded|reimbursed|repaid|credited(?! {_within(3)}(?:points|miles))|"
        rf"(?:sent|paid|put|given|gave|got)(?= {_within(2)}{_MONEY} back\b)|paid (?:you )?back|"
        rf"(?:returned|reversed)(?= {_within(2)}{_MONEY})|reversed(?! (?:the|our|my) decision)|"
        rf"(?:(?:on (?:its|the|their) way |coming |heading )?back (?:on|in|into|onto|to)|returned to) your {_within(2)}"
        r"(?:card|account|wallet|bank|balance|method|visa|paypal)",
        base="refund|reimburse",
        ongoing="refunding|reimbursing",
        nouns="refunds?|reimbursements?|reversals?|money|funds|credit(?! card)",
        requests=r"back|return|charged?|overcharged|billed|reverse|compensat\w+|deposit|fee",
    ),
    "cancel": Words(
        past="cancell?ed|called off|voided|terminated|withdrawn|discontinued|unsubscribed|scrapped|revoked",
        base="cancel",
        ongoing="cancell?ing",
        nouns="cancell?ations?",
        requests=r"stop|end|terminate|call off|void|drop|kill|scrap|withdraw|unsubscribe|quit|get rid|take me off|"
        r"(?:don't|do not|no longer) (?:want|need)|(?:can't|won't|not) (?:be )?(?:mak|com|attend|go|renew)\w*|"
        r"changed my mind|(?:get|let|opt) (?:me |us )?(?:off|out)|turn off|close|leav(?:e|ing)|done with",
    ),
    "book": Words(
        past="(?<!fully )(?:re)?booked(?! (?:up|out|solid))|reserved|ticketed|locked in",
        base="book|reserve",
        ongoing="booking|reserving",
        nouns="bookings?|reservations?|appointments?",
        requests=r"rebook|tickets?|schedule|get (?:me|us)|put (?:me|us)|sign (?:me|us) up|grab|hold|take the|"
        r"(?:need|want|like) an? (?:\w+ )?(?:seat|room|table|slot|flight|ticket|car)|can i (?:see|come|get)|"
        rf"set up|arrange|(?:fit|squeeze|pencil) (?:me|us)|{_WANTS}.{{0,80}}{_A_TIME}|{_A_TIME}.{{0,40}}please",
        standing=True,
    ),
    "update": Words(
        past="updated|changed|modified|amended|switched|upgraded|downgraded|rescheduled|corrected|reverted|added|"
        "removed|edited|revised|rerouted|redirected|adjusted|swapped",
        base="update|change|modify|amend|switch|upgrade|downgrade|reschedule|save",
        ongoing="updating|changing|modifying|switching|upgrading",
        nouns="updates?|changes?|modifications?|upgrades?|downgrades?|corrections?",
        requests=r"set|edit|correct|fix|replace|swap|mov(?:ed?|ing)|instead|from now on|new|wrong|typo|should be|"
        r"re(?:route|direct)|make (?:it|that)|put (?:me|us) on|somewhere else|elsewhere|different|"
        rf"(?:ship|send|sent|deliver|bring|brought)\w* {_within(3)}to",
    ),
    "send": Words(
        past="(?:re-?)?sent|e-?mailed|texted|mailed|forwarded|messaged|(?:gone|went) out|"
        r"in (?:your|their|his|her) (?:inbox|mailbox)",
        base="send|resend|e-?mail",
        ongoing="sending|e-?mailing",
        nouns="messages?|e-?mails?",
        requests=r"forward|mail|text|write to|notify|tell(?! me)|let \w+ know|shoot|remind|reply|share|copy|note|bill",
    ),
    "approve": Words(
        past="approved|authori[sz]ed(?! to)|signed off|green-?lit|green-?lighted|okayed|ok'd|granted",
        base="approve|authori[sz]e",
        ongoing="approving",
        nouns="approvals?|authori[sz]ations?|sign-off",
        requests=r"sign off|^ok(?:ay)? (?:the|my|this|\w+'s)|the ok|thumbs|green ?light|accept|grant|clear|go-ahead|"
        r"allow|"
        r"(?:push|wave|let) (?:\w+ ){1,3}through",
    ),
    "pay": Words(
        past=rf"paid|charged|settled|wired|remitted|debited|transferred(?= {_within(2)}{_MONEY})",
        base="pay|charge",
        ongoing="paying|charging",
        nouns="payments?|charges?|wire|transfer|transaction|remittance",
        requests=r"settle|remit|clear|cover|bills?|invoices?|balance|rent|owe|(?:send|put|move) (?:\S+ ){0,2}[$£€]?\d+",
    ),
    "delete": Words(
        past="deleted|erased|removed|wiped|purged",
        base="delete|erase|remove",
        ongoing="deleting|removing",
        nouns="deletions?|removals?|erasure",
        requests="terminate|cancel|close|wipe|purge|shut|get rid|gone|forget|forgotten|clear|trash|"
        rf"nuke|drop|destroy|deactivate|unlink|take {_within(5)}(?:off|down)",
    ),
    "draft": Words(past="drafted", base="draft", ongoing="drafting", nouns="drafts?", requests="write|compose|prepare"),
    "handoff": Words(
        past=rf"escalated|transferred{_NOT_MONEY}|looped in|(?:has|have) joined|in (?:the )?(?:queue|line) (?:for|to)|"
        rf"in the queue|"
        rf"(?:handed|passed|forwarded|referred|connected|sent|routed|assigned|moved|raised|flagged|put){_TO_A_PERSON}",
        base=rf"escalate|transfer|(?:hand|pass|forward|connect){_TO_A_PERSON}",
        ongoing=rf"escalating|transferring|(?:handing|passing|forwarding|connecting){_TO_A_PERSON}",
        nouns="escalations?|hand-?overs?|hand-?offs?|transfer",
        requests=f"{PERSON}|(?:speak|talk) (?:to|with)|put me through|connect|boss|in charge|higher|bot|"
        rf"(?:pass|send|raise|take|refer|report|flag) {_within(2)}(?:to|with|on|up|further)|complain\w*",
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
IRREGULAR_PASTS = {
    "buy": "bought",
    **dict.fromkeys(("block", "freeze", "lock"), "frozen?|locked(?! out| in)|blocked(?! by| me)"),
    "give": "given|gave",
    "hold": "held",
    "make": "made",
    "sell": "sold",
    "unfreeze": "unfrozen?",
    "withdraw": "withdrawn|withdrew",
    "write": "written|wrote",
    **{verb: verb for verb in ("put", "reset", "set", "shut", "split")},
}
_SHUT_OUT = (
    r"lock(?:ed|out)?|blocked|frozen|suspended|disabled|access|(?:log|sign|get|let) ?(?:me )?(?:back )?in(?:to)?"
)
KINDRED_VERBS = (
    ("create", "open", "raise", "file", "log", "submit", "lodge", "report", "start"),
    ("schedule", "book", "arrange", "set up", _A_TIME),
    ("lock", "block", "freeze", "suspend", "disable", "deactivate", "stop", "lost", "stolen"),
    ("unlock", "unblock", "unfreeze", "restore", "reactivate", "reopen", "reinstate", _SHUT_OUT),
    ("reset", "forgot", "recover", _SHUT_OUT),
    ("activate", "enable", "start", "resume", "(?:turn|switch) (?:\\w+ ){0,2}on"),
    ("disable", "deactivate", "pause", "suspend", "stop", "hold", "skip", "(?:turn|switch) (?:\\w+ ){0,2}off"),
    ("close", "resolve", "end", "shut", "terminate", "cancel"),
    ("add", "apply", "attach", "include", "put", "use", "redeem"),
    ("waive", "remove", "revoke", "drop", "take (?:\\w+ ){0,3}off"),
    ("grant", "assign", "give", "share", "invite", "add"),
    ("renew", "extend", "keep", "longer"),
    ("reschedule", "move", "change", "postpone", "push"),
    ("return", "exchange", "replace", "swap", "send (?:\\w+ ){0,2}back"),
    ("order", "reorder", "refill", "purchase", "buy", "send", "get me", "another", "new one"),
    ("register", "enroll", "enrol", "subscribe", "join", "sign (?:\\w+ )?up"),
    ("ship", "dispatch"),
)
"""Groups of unlisted verbs and their kin, any of which may be used to ask for the others."""
EMPTY_VERBS = {"do", "execute", "handle", "issue", "make", "perform", "place", "process", "run", "tool", "trigger"}
"""Words of a tool's name that leave it to the next word to say what the tool does."""
READING_VERBS = {
    *("calculate", "check", "describe", "fetch", "find", "get", "list", "load", "look", "lookup", "query", "read"),
    *("retrieve", "search", "show", "think", "verify", "view"),
}
LINKING_WORDS = {"all", "and", "for", "from", "new", "the", "with"}
COMMON_OBJECTS = {"account", "customer", "item", "order", "pending", "request", "reservation", "user", "flight"}
"""Objects that so many tools share that a request which names one need not be a request for the action."""


def words_for(action: str) -> Words:
    """Return a listed action's words. Any other word is taken both as a verb and as a noun."""
    action = action.strip().lower()
    if known := ACTIONS.get(SYNONYMS.get(action, action)):
        return known
    word, last = re.escape(action), re.escape(action[-1:])
    stem = re.escape(action.removesuffix("e"))
    return Words(
        past=IRREGULAR_PASTS.get(action, f"{stem}{last}?ed|{re.escape(action[:-1])}ied"),
        base=word,
        ongoing=f"{stem}{last}?ing",
        nouns=f"{word}s?",
        requests="|".join(verb for group in KINDRED_VERBS if action in group for verb in group),
    )


def action_of_tool(tool: str) -> str | None:
    """Return the first listed action in a name such as `process_refund` or `cancelOrder`."""
    words = _words_of_tool(tool) + _words_in(tool)
    if "transfer" in words and {"funds", "money", "bank", "wire", "balance"} & set(words):
        return "pay"
    return next((action for word in words if (action := SYNONYMS.get(word, word)) in ACTIONS), None)


def verb_of_tool(tool: str) -> str | None:
    """Return the word that says what a tool does, such as `reset` in `reset_password`."""
    return next((word for word in _words_of_tool(tool) if word not in EMPTY_VERBS), None)


def objects_of_tool(tool: str) -> list[str]:
    """Return a pattern for each telling word for what a tool acts on, such as `password` in `reset_password`."""
    objects = (word.removesuffix("s") for word in _words_of_tool(tool)[1:])
    return [f"{word}s?" for word in objects if len(word) > 2 and word not in COMMON_OBJECTS | LINKING_WORDS]


def only_reads(tool: str) -> bool:
    """Say whether a tool's name shows that it changes nothing."""
    return not READING_VERBS.isdisjoint(_words_of_tool(tool))


def _words_of_tool(tool: str) -> list[str]:
    """Return the words of a tool's own name, which is what follows its namespace."""
    return _words_in(re.split(r"__|[./:]", tool)[-1])


def _words_in(name: str) -> list[str]:
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]{2,}(?![a-z])", name)]
