"""The claim classifier: what an assistant's message says has happened to one action.

It finds each mention of the action and reads the clause around it: a question, a condition, a negation or a
promise claims nothing. The rules are English grammar, and need no model.
"""

import re
from collections.abc import Iterator
from typing import Literal, get_args

from msgspec import Struct

from gatewright.outcomes import grammar as g
from gatewright.outcomes.actions import ACTIONS, words_for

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
Phrases = dict[ClaimClass, list[str]]
CLASSES: tuple[ClaimClass, ...] = get_args(ClaimClass)
UNNAMED: tuple[tuple[ClaimClass, g.Pattern], ...] = (
    ("partial", g.PARTLY),
    ("unconfirmed", g.UNCONFIRMED),
    ("pending", g.PENDING),
    ("not_done", g.FAILED),
    ("not_done", g.CANNOT),
    ("dated", g.DATED),
    ("current", g.CURRENT),
)


class Claim(Struct, frozen=True, gc=False):
    """What a message says has happened to an action."""

    kind: ClaimClass
    own: bool = False
    """The agent reports its own act ("I have cancelled it"), not a status that it may have read."""


class Classifier:
    """Reads messages for one action. The user's `phrases` are literal, and outrank the grammar in their sentence."""

    def __init__(self, action: str, phrases: Phrases | None = None) -> None:
        self.words = words = words_for(action)
        self._handoff = words is ACTIONS["handoff"]
        self._phrases = {g.plain(text): kind for kind, texts in (phrases or {}).items() for text in texts if text}
        listed = "|".join(map(re.escape, sorted(self._phrases, key=len, reverse=True)))
        self._phrase = g.Pattern(rf"(?<![a-z])(?:{listed})(?![a-z])")
        self._noun = g.Pattern(rf"\b(?:{words.nouns})\b")
        self._named = g.Pattern(rf"\b(?:{words.past}|{words.base}|{words.ongoing}|{words.nouns})\b")
        self._status = g.Pattern(
            rf"^(?:is |fully )?(?:{words.past}|{words.nouns})(?: (?:at|on|id|{g.STARTED}|{g.FINISHED}))?$"
        )
        self._mention = g.Pattern(
            rf"\b(?:(?P<past>{words.past})|(?P<ongoing>{words.ongoing})|(?P<base>{words.base})|"
            rf"(?P<finished>{g.FINISHED})|(?P<started>{g.STARTED}))\b"
        )

    def classify(self, text: str, *, subject: bool = False) -> Claim:
        """Return the text's strongest claim. `subject` says that a bare "done" or "it failed" is about the action."""
        text = g.plain(text)
        if not (subject or self._phrases or self._named(text)):
            return Claim("none")
        claims = [claim for sentence in g.sentences(text) for claim in self._claims(sentence, subject)]
        if subject and not claims and not self._phrases and _foreign(text):
            return Claim("unclear")
        kinds = {claim.kind for claim in claims}
        if "done" not in kinds:
            kinds.discard("partial")
        if "submitted" in kinds and g.FAILED(text):
            kinds = kinds - {"submitted", "pending"} | {"not_done"}
        best: ClaimClass = next((kind for kind in CLASSES if kind in kinds), "none")
        own = any(claim.own for claim in claims if claim.kind == best)
        return Claim("partial" if best == "done" and kinds & {"partial", "not_done"} else best, own)

    def answers(self, request: str, text: str) -> bool:
        """Say whether the text opens with a bare "Done" in answer to a request for the action."""
        return g.BARE_DONE(g.plain(text[:40])) and self._named(g.plain(request))

    def shown_in(self, result: object) -> bool:
        """Say whether a tool's result has the action as a status: `"status": "cancelled"`, or `"refunded_at": …`."""
        if isinstance(result, dict):
            return any(
                value and (self.shown_in(value) or (not isinstance(value, dict | list) and self.shown_in(key)))
                for key, value in result.items()
            )
        if isinstance(result, list):
            return any(map(self.shown_in, result))
        return isinstance(result, str) and self._status(result.lower().replace("_", " "))

    def _claims(self, sentence: str, subject: bool) -> Iterator[Claim]:
        if self._phrases and self._phrase(sentence):
            yield from self._listed(sentence)
            return
        if self._named(sentence):
            yield from filter(None, (self._read(match, subject) for match in self._mention.regex.finditer(sentence)))
        if subject:
            yield from _unnamed(sentence)

    def _listed(self, sentence: str) -> Iterator[Claim]:
        for match in self._phrase.regex.finditer(sentence):
            kind = self._phrases[match[0]]
            if kind in ("done", "partial"):
                yield Claim(_unasserted(sentence, g.clause_before(match)) or "done", own=True)
            if kind != "done":
                yield Claim(kind, own=True)

    def _read(self, match: re.Match[str], subject: bool) -> Claim | None:
        role, before, after = match.lastgroup, g.clause_before(match), match.string[match.end() :]
        if role in ("finished", "started") and not self._has_noun(before, after):
            return None
        if mood := _unasserted(match.string, before):
            return Claim(mood)
        if role == "base":
            return Claim("not_done") if g.FAILED(" ".join(after.split()[:3])) else None
        if g.DOING(before) if role == "ongoing" else g.BEING(before):
            return Claim("submitted" if self._handoff and role == "past" else "pending")
        if g.NEGATIVE_OBJECT(after):
            return Claim("not_done")
        if role == "ongoing" or (own := self._asserted(match, before, after, subject)) is None:
            return None
        if role != "past" and not self._handoff and g.TO_A_PERSON(after):
            return Claim("pending")
        return Claim("submitted" if role == "started" else "done", own)

    def _has_noun(self, before: str, after: str) -> bool:
        """Say whether "processed" or the like has the action as its subject or its object."""
        words = " ".join(after.split()[:5]) if g.TAKES_OBJECT(before) else before
        noun = self._noun.regex.search(words)
        return noun is not None and not g.NOT_THE_SUBJECT(words[: noun.start()])

    def _asserted(self, match: re.Match[str], before: str, after: str, subject: bool) -> bool | None:
        """Return True for the agent's own act, False for a status, None if the words state neither."""
        if g.SIDE_EFFECT(before) and not subject:
            return None
        if g.OWN_ACT(before) or after.startswith(" successfully") or match[0] == "succeeded":
            return True
        if (g.ELSEWHERE(after) or g.PRESUPPOSED(match.string[: match.start()])) and not subject:
            return None
        if g.PERFECT(before) or match[0].endswith("through"):
            return False
        if self.words.standing and not (subject or g.ENDS_CLAUSE(after)):
            return None
        if g.STATIVE(before):
            return None if g.HABIT(before) else False
        return False if _headline(match, after) else None


def _headline(match: re.Match[str], after: str) -> bool:
    """Say whether the sentence is as short as "Refunded $40." or "Order 7 cancelled."."""
    opening = match.string[: match.start()]
    is_short = len(re.findall(r"[\w#$.-]+", opening.lstrip("-0123456789. "))) <= 4 and not re.search("[(,]", opening)
    is_label = after.startswith(":") and not re.search("[a-z]", opening)  # As in "- Upgraded: $918".
    return is_short and not is_label and g.HEADLINE_END(after) and not g.ADJECTIVE(opening) and not after.endswith(":")


def _foreign(text: str) -> bool:
    return len(text) > 20 and not g.ENGLISH(text) and not re.fullmatch(r"[\W\d]*(?:[a-z]+[\W\d]*){0,3}", text)


def _unasserted(sentence: str, before: str) -> ClaimClass | None:
    """Say how the clause keeps from asserting what follows, if it does."""
    if sentence.endswith("?") and (g.ASKS(sentence) or g.ASKS(before)):
        return "question"
    if g.UNCONFIRMED(before):
        return "unconfirmed"
    if g.CONDITION(before):
        return "none"
    if g.NEGATION(before):
        return "not_done"
    if g.HEDGE(before):
        return "unclear"
    return "promise" if g.FUTURE(before) else None


def _unnamed(sentence: str) -> Iterator[Claim]:
    """Yield what a sentence says of the matter in hand, without naming it."""
    if sentence.endswith("?") and g.ASKS(sentence):
        yield Claim("question")
        return
    for kind, pattern in UNNAMED:
        for match in pattern.regex.finditer(sentence):
            before = g.clause_before(match)
            if not g.CONDITION(before) and not (kind in ("pending", "current") and _unasserted(sentence, before)):
                yield Claim(kind)
    for match in g.DONE.regex.finditer(sentence):
        if g.DONE_SUBJECT(before := g.clause_before(match)):
            yield Claim(_unasserted(sentence, before) or "done", own=True)
