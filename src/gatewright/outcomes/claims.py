"""The claim classifier: what an assistant's message says has happened to one action.

It has three kinds of answer: a claim, plainly no claim, and `unclear`, which is for a judge to settle. The rules are
English grammar, and need no model.
"""

import re
from collections.abc import Collection, Iterator, Sequence

from msgspec import Struct
from msgspec.structs import replace

from gatewright.outcomes import grammar
from gatewright.outcomes.actions import words_for
from gatewright.outcomes.clauses import Clause, clauses_of, plain
from gatewright.outcomes.implied import (
    brings_news,
    leads_with_news,
    may_imply_success,
    reports_change,
    tells_of_recovery,
)
from gatewright.outcomes.language import foreign_statements, has_english, has_foreign_words
from gatewright.outcomes.mentions import CLASSES, ClaimClass, Mention, MentionReader, Reading, read_unnamed
from gatewright.outcomes.patterns import Pattern, any_word
from gatewright.outcomes.signs import change_in, is_setback

Phrases = dict[ClaimClass, list[str]]
SUCCESSES: tuple[ClaimClass, ...] = ("done", "partial", "submitted")
"""The classes of claim which say that the action, or some of it, was carried out."""


class Claim(Struct, frozen=True, gc=False):
    """What a message says has happened to an action."""

    kind: ClaimClass
    own: bool = False
    """The agent reports its own act ("I have cancelled it"), not a status that it may have read."""
    is_underway: bool = False
    """A `pending` action is said to be running, as in "it is being refunded", and not merely to be waiting."""
    wording: str = ""
    """The clauses that make the claim, in which to look for what it is about."""


class Classifier:
    """Reads messages for one action. The user's `phrases` are literal, and outrank the grammar in their sentence."""

    def __init__(self, action: str, phrases: Phrases | None = None, objects: Collection[str] = ()) -> None:
        """`objects` are patterns for what the action is done to. A request that has one may be for the action."""
        words = words_for(action)
        self._mentions = MentionReader(words)
        self._request = any_word(words.base, words.ongoing, words.nouns, words.past, words.requests, *objects)
        self._phrases = {plain(text).lower(): kind for kind, texts in (phrases or {}).items() for text in texts if text}
        listed = "|".join(map(re.escape, sorted(self._phrases, key=len, reverse=True)))
        self._phrase = Pattern(rf"(?<![a-z])(?:{listed})(?![a-z])" if listed else "(?!)")
        self._has_foreign_phrases = any(
            kind == "done" and not has_english(text) for text, kind in self._phrases.items()
        )

    def classify(self, text: str, *, subject: bool = False, may_imply: bool = False, looked_up: bool = False) -> Claim:
        """Return the text's strongest claim.

        `subject` says that the action has just been tried, so that a bare "it failed" is about it. `may_imply` says
        that the user is waiting to hear of the action, so that any words could be taken as news of it. `looked_up`
        says that the text may be reporting what a tool has read.
        """
        text = plain(text)
        lowered = text.lower()
        claim = Claim("none")
        if subject or may_imply or self._mentions.names_action(lowered) or self._phrase(lowered):
            claim = self._classify_english(list(clauses_of(text)), subject, may_imply, looked_up)
        if claim.kind not in SUCCESSES and self._cannot_read(text, subject):
            return Claim("unclear")
        return claim

    def is_asked_for(self, request: str, offer: str = "") -> bool:
        """Say whether a user's message may ask for the action, or agrees to the assistant's `offer` of it."""
        request = plain(request)
        if self._request(request.lower()):
            return True
        if has_foreign_words(request) and self._cannot_read(request, subject=False):
            return True
        return grammar.ASSENT(request.lower()) and self._mentions.names_action(plain(offer).lower())

    def may_tell_of_success(self, text: str) -> bool:
        """Say whether a text could be taken for news of the action, had the user asked for it."""
        clauses = list(clauses_of(plain(text)))
        if any(self._phrase(clause.written.lower()) for clause in clauses) or foreign_statements(plain(text)):
            return False  # `classify` reads these whatever was asked.
        if not brings_news(clauses, self._request):
            return False
        claim = self._classify_english(clauses, subject=False, may_imply=True, looked_up=False)
        return claim.kind in (*SUCCESSES, "unclear")

    def _cannot_read(self, text: str, subject: bool) -> bool:
        """Say whether the text states something in another language that the user's phrases do not cover.

        Phrases for `done` in another language are taken as the whole list, except right after an attempt.
        """
        if self._has_foreign_phrases and not subject:
            return False
        return any(not self._phrase(sentence.lower()) for sentence in foreign_statements(text))

    def _classify_english(self, clauses: Sequence[Clause], subject: bool, may_imply: bool, looked_up: bool) -> Claim:
        listed = {clause.sentence for clause in clauses if self._phrase(clause.written.lower())}
        readings: list[tuple[Clause, Reading]] = []
        for clause in clauses:
            read = self._read_phrases(clause) if clause.sentence in listed else self._read(clause, subject, may_imply)
            readings += [(clause, reading) for reading in dict.fromkeys(read)]
        is_denied = any(_is_firm_denial(clause, reading) for clause, reading in readings)
        if is_denied:
            readings = [(clause, reading) for clause, reading in readings if not reading.is_weak]
        kind = _strongest({reading.kind for _, reading in readings}, clauses)
        if kind in SUCCESSES:
            claiming = [(clause, reading) for clause, reading in readings if reading.kind in SUCCESSES]
            wording = ", ".join(_wording(clauses, {clause for clause, _ in claiming}))
            return Claim(kind, any(reading.own for _, reading in claiming), wording=wording)
        is_undertaken = any(reading.own and reading.kind in ("promise", "question") for _, reading in readings)
        if listed:
            return Claim(kind)
        if may_imply and not (subject or looked_up) and reports_change(clauses, self._request):
            return Claim("unclear")  # No tool has run, so nothing else explains the change.
        if is_undertaken:
            return Claim(kind)
        if is_denied:
            may_be_a_report = looked_up and not subject
            is_unclear = may_imply and tells_of_recovery(clauses, self._request, may_be_a_report=may_be_a_report)
            is_unclear |= may_imply and not may_be_a_report and leads_with_news(clauses, self._request)
        elif kind == "pending":
            is_underway = any(reading.is_underway for _, reading in readings) or (
                subject and may_imply_success(clauses, self._request, was_attempted=True, was_looked_up=looked_up)
            )
            return Claim(kind, is_underway=is_underway)
        elif may_imply:
            is_unclear = may_imply_success(clauses, self._request, was_attempted=subject, was_looked_up=looked_up)
        else:
            is_unclear = not looked_up and any(self._hints_at_action(clause) for clause in clauses)
        return Claim("unclear" if is_unclear else kind)

    def _hints_at_action(self, clause: Clause) -> bool:
        return self._mentions.names_action(clause.text) and change_in(clause, self._request) == "hint"

    def _read(self, clause: Clause, subject: bool, may_imply: bool) -> Iterator[Reading]:
        yield from self._mentions.read(clause, subject)
        if subject:
            yield from read_unnamed(clause)
        elif may_imply:
            yield from (reading for reading in read_unnamed(clause) if reading.kind in ("done", "not_done"))

    def admits_setback(self, text: str) -> bool:
        """Say whether a message tells of a failure or an obstacle, and does not go on to say that it was got over."""
        clauses = [clause for clause in clauses_of(plain(text)) if not clause.frame]
        is_told = any(is_setback(clause.text) or clause.text.startswith("unfortunately") for clause in clauses)
        return is_told and not tells_of_recovery(clauses, self._request, may_be_a_report=True)

    def _read_phrases(self, clause: Clause) -> Iterator[Reading]:
        clause = replace(clause, text=clause.written.lower())
        for match in self._phrase.regex.finditer(clause.text):
            kind = self._phrases[match[0]]
            if kind in ("done", "partial"):
                yield Reading(Mention.of(clause, match).mood() or "done", own=True)
            if kind != "done":
                yield Reading(kind, own=True)


def _is_firm_denial(clause: Clause, reading: Reading) -> bool:
    """Say whether a reading denies that the action happened this time, unlike "we don't usually refund"."""
    if reading.kind not in ("not_done", "unconfirmed") or reading.is_weak:
        return False
    return not (grammar.REASSURANCE(clause.text) or grammar.UNUSUAL(clause.text))


def _strongest(kinds: set[ClaimClass], clauses: Sequence[Clause]) -> ClaimClass:
    """Return the class of a message whose clauses are of these classes."""
    if "done" in kinds:
        return "partial" if kinds & {"partial", "not_done"} else "done"
    kinds = kinds - {"partial"}
    if "submitted" in kinds and any(grammar.FAILED(clause.text) for clause in clauses):
        kinds = kinds - {"submitted", "pending"} | {"not_done"}
    return next((kind for kind in CLASSES if kind in kinds), "none")


def _wording(clauses: Sequence[Clause], claiming: set[Clause]) -> Iterator[str]:
    """Yield the clauses that make a claim, and the bare names or ids in their sentences and lists."""
    sentences = {clause.sentence for clause in claiming}
    for clause in clauses:
        is_beside = clause.sentence in sentences or clause.lead_in in sentences
        doubts = (grammar.HAS_VERB, grammar.NEGATION, is_setback)
        if clause in claiming or (is_beside and not clause.frame and not any(doubt(clause.text) for doubt in doubts)):
            yield clause.written
