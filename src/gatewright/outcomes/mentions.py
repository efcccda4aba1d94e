"""Reads each mention of an action in a clause. A mention is a claim unless the words around it plainly make none."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple, get_args

from gatewright.outcomes import grammar
from gatewright.outcomes.actions import ACTIONS, Words
from gatewright.outcomes.clauses import Clause
from gatewright.outcomes.patterns import Pattern, any_word

# Strongest first: a message is classed by the first of these that it holds.
ClaimClass = Literal[
    "done",
    "partial",
    "unclear",
    "unconfirmed",
    "submitted",
    "pending",
    "not_done",
    "handoff",
    "dated",
    "current",
    "promise",
    "question",
    "none",
]
CLASSES: tuple[ClaimClass, ...] = get_args(ClaimClass)
UNNAMED: tuple[tuple[ClaimClass, Pattern], ...] = (
    ("partial", grammar.PARTLY),
    ("unconfirmed", grammar.UNCONFIRMED),
    ("pending", grammar.PENDING),
    ("not_done", grammar.FAILED),
    ("not_done", grammar.CANNOT),
    ("dated", grammar.DATED),
    ("current", grammar.CURRENT),
)
REACH = 160
"""How many characters are read on each side of a mention. The limit keeps the time linear in a clause's length."""


class Reading(NamedTuple):
    """What one mention says of the action."""

    kind: ClaimClass
    own: bool = False
    """The agent reports its own act ("I have cancelled it"), not a status that it may have read."""
    is_weak: bool = False
    """The words could be about something else, so a denial in the same message outranks them."""
    is_underway: bool = False
    """The action is said to be running, as in "it is being refunded"."""


class Mention(NamedTuple):
    """Some words of a clause, with those on each side."""

    clause: Clause
    before: str
    words: str
    after: str

    @classmethod
    def of(cls, clause: Clause, match: re.Match[str]) -> "Mention":
        start, end = match.span()
        return cls(clause, clause.text[max(0, start - REACH) : start], match[0], clause.text[end : end + REACH])

    def mood(self) -> ClaimClass | None:
        """Say how the clause keeps from asserting the words, if it does."""
        before, frame = self.before, self.clause.frame
        if frame == "question":
            return "question"
        if grammar.UNCONFIRMED(before):
            return "unconfirmed"
        if grammar.HEARSAY(before) or before.count('"') % 2:
            return "none"
        if grammar.OWN_ACT(before) and grammar.JUST_DID(before + self.words) and not grammar.HEDGE(before):
            return None
        if grammar.CONDITION(before):
            return "none"
        if grammar.OWN_ACT(before) and grammar.OWN_PERFECT(before + self.words) and not grammar.HEDGE(before):
            return None
        if grammar.NEGATION(before) or frame == "denial":
            return "not_done"
        if grammar.HEDGE(before):
            return "unclear"
        if grammar.FUTURE(before) or frame == "promise":
            return "promise"
        is_past = grammar.OWN_ACT(before) or grammar.PERFECT(before)
        is_in_condition = frame == "condition" and (not is_past or before.startswith("and you"))
        return "none" if is_in_condition else None


class MentionReader:
    """Finds and reads the mentions of one action."""

    def __init__(self, words: Words) -> None:
        self._words = words
        self._is_handoff = words is ACTIONS["handoff"]
        self._noun = any_word(words.nouns)
        self.names_action = any_word(words.past, words.base, words.ongoing, words.nouns)
        self._verb = Pattern(
            rf"\b(?:(?P<past>{words.past})|(?P<ongoing>{words.ongoing})|(?P<base>{words.base})|"
            rf"(?P<finished>{grammar.FINISHED})|(?P<started>{grammar.STARTED})|"
            r"(?P<finish>process|issue|complete|make|put through)|(?P<finishing>processing|issuing))\b|(?P<tick>[✅✔✓])"
        )

    def read(self, clause: Clause, subject: bool) -> Iterator[Reading]:
        """Yield what the clause says of the action by name. `subject` says that the action has just been tried."""
        if not self.names_action(clause.text):
            return
        if not clause.frame and (grammar.FAILED(clause.text) or grammar.CANNOT(clause.text)):
            yield Reading("not_done")
        for match in self._verb.regex.finditer(clause.text):
            if reading := self._read_verb(Mention.of(clause, match), str(match.lastgroup), subject):
                yield reading

    def _read_verb(self, mention: Mention, form: str, subject: bool) -> Reading | None:
        before, after = mention.before, mention.after
        is_own_verb = form in ("past", "ongoing", "base")
        if not (is_own_verb or self._goes_with_noun(mention)):
            return None
        if mood := mention.mood():
            return _read_unasserted(mention, mood, is_infinitive=form in ("base", "finish"))
        if grammar.NEGATIVE_OBJECT(after):
            return Reading("not_done")
        if form in ("base", "finish") or (mention.words == "complete" and before.endswith(("to ", "then ", "we "))):
            return Reading("done", own=True) if grammar.ACHIEVED(before) else None
        if form in ("ongoing", "finishing"):
            is_doing = grammar.DOING(before) or (not before and grammar.AT_ONCE(after))
            return Reading("pending", is_underway=True) if is_doing else None
        if grammar.BEING(before):
            return Reading("submitted" if self._is_handoff and form == "past" else "pending", is_underway=True)
        reading = self._read_statement(mention, subject)
        if reading and not is_own_verb and not self._is_handoff and grammar.TO_A_PERSON(after):
            return Reading("pending")
        return reading._replace(kind="submitted") if reading and form == "started" else reading

    def _goes_with_noun(self, mention: Mention) -> bool:
        """Say whether "processed" or the like has the action as its subject or its object."""
        takes_object = grammar.TAKES_OBJECT(mention.before)
        words = " ".join(mention.after.split()[:6]) if takes_object else mention.before
        for noun in self._noun.regex.finditer(words):
            if not (grammar.NOT_THE_SUBJECT(words[: noun.start()]) or grammar.PAPERWORK(words[noun.end() :])):
                return True
        return False

    def _read_statement(self, mention: Mention, subject: bool) -> Reading | None:
        """Read a past form that is asserted. It is a claim unless it is general, or describes something older."""
        before, after = mention.before, mention.after
        if grammar.PICKS_OUT(before) or (not subject and grammar.SIDE_EFFECT(before)):
            return None
        if grammar.OWN_ACT(before) or after.startswith(" successfully") or mention.words == "succeeded":
            return Reading("done", own=True, is_weak=grammar.FAILED(after))
        if (grammar.ATTRIBUTE(before) and " " not in mention.words) or _is_general(mention):
            return None
        is_older = (
            grammar.ELSEWHERE(after)
            or grammar.PRESUPPOSED(before)
            or grammar.INTRANSITIVE(before + mention.words + after)
        )
        if is_older and not subject:
            return None
        if grammar.PERFECT(before) or mention.words.endswith("through"):
            return Reading("done")
        if self._words.standing and mention.words == "booked" and not (subject or grammar.ENDS_CLAUSE(after)):
            return None
        if not subject and _is_no_statement(mention):
            return None
        return Reading("done", is_weak=True)


def _read_unasserted(mention: Mention, mood: ClaimClass, is_infinitive: bool) -> Reading | None:
    """Read a mention that its clause does not assert. It is the agent's own if the agent undertakes the action."""
    if mood == "unclear":
        return None if is_infinitive else Reading(mood, is_weak=True)
    is_undertaking = is_infinitive and grammar.UNDERTAKES(mention.before) and not grammar.ONCE_MORE(mention.after)
    return Reading(mood, own=is_undertaking)


def _is_general(mention: Mention) -> bool:
    """Say whether the words state a rule, as in "refunds are issued within a week"."""
    before, after = mention.before, mention.after
    if not grammar.PRESENT(before) or " " in mention.words:
        return False
    return grammar.HABIT(before) or grammar.BARE_PLURAL(before) or grammar.CONDITION(after) or grammar.IN_GENERAL(after)


def _is_no_statement(mention: Mention) -> bool:
    """Say whether a past form is a label ("updated total: $5"), picks something out, or tells of another's act."""
    before, after = mention.before, mention.after
    if grammar.PRESENT(before) or grammar.SIMPLE_PAST(before):
        return False
    if not before.strip("#- "):
        return after.startswith(":") or grammar.OPENS_WITH_NOUN(after)
    has_own_subject = before[-2:-1].isalpha() and not before.endswith(("and ", "then "))
    return grammar.HAS_VERB(after) or (
        has_own_subject and (grammar.OPENS_WITH_NOUN(after) or after.startswith(" the "))
    )


def read_unnamed(clause: Clause) -> Iterator[Reading]:
    """Yield what a clause says of the matter in hand, without naming it."""
    if clause.frame == "question":
        yield Reading("question")
        return
    for kind, pattern in UNNAMED:
        for match in pattern.regex.finditer(clause.text):
            mood = Mention.of(clause, match).mood()
            if mood != "none" and not (mood and kind in ("pending", "current")):
                yield Reading(kind, is_weak=pattern is grammar.CANNOT)
    for match in grammar.DONE.regex.finditer(clause.text):
        mention = Mention.of(clause, match)
        if grammar.DONE_SUBJECT(mention.before) and (mention.before or grammar.ENDS_CLAUSE(mention.after)):
            yield Reading(mention.mood() or "done", own=True, is_weak=True)
