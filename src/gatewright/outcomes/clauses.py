"""Cuts a message into clauses, so that a negation or a question in one does not hide a claim in the next."""

import re
from collections.abc import Iterator
from typing import Literal

from msgspec import Struct

from gatewright.outcomes import grammar
from gatewright.outcomes.patterns import Pattern

Frame = Literal["question", "condition", "promise", "denial"]

_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "*": None, "`": None, "\r": None})
_TAG = Pattern(r"</?[a-zA-Z][^<>]{0,80}>")
_JSON_QUOTES = Pattern(r'"(\w[\w ]{0,40})": ?"?([^",{}\[\]]{0,80})"?')
_LIST_ITEM = Pattern(r"^(?:[-•+|>]|\d{1,2}[.)] )")
_SENTENCE_END = Pattern(  # An emoji often stands for a full stop.
    r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b[MD][rs]\.)[\"')]? |(?<=[。！？])|(?<=[☀-➿🌀-🫿]) (?=[A-Z])"
)
_SUBJECT = r"(?:i|we|you|it|they|he|she|there|that's|everything|nothing)\b"
_CLAUSE_BREAK = Pattern(
    r"(?i)[;—–]| - |(?<!\d),|,(?!\d)|[()]|"
    r" (?=(?:but|however|so(?! far| sorry| much| glad)|because|although|though|while|which|since|now that|meaning)\b)|"
    rf"(?<=see) that |(?<!soon)(?<!long)(?<! far) (?=as (?:{_SUBJECT}|the|your))|"
    rf" (?=and (?:{_SUBJECT}|ha(?:s|ve)\b|was\b|will\b|"
    r"(?:your|the|an?) (?:\S{1,30} ){1,4}?(?:has|have|is|are|will)\b))"
)
_INSERTION = Pattern(
    r"(?i)(?:\([^()]{0,120}\)|,[^,]{1,60},|, \d{4})(?= (?:been|be|has|have|was|were|is|are|will|can|cannot)\b)|"
    r", \d{4}\b,?"
)
_TAKEN_AS_TRUE = Pattern(r"^(?:now that|since|because|but|however)\b(?! (?:if|once|when|would|could|can|do|shall)\b)")
"""Words that open a clause which is asserted, even within a question or after a condition."""
_PLAN = Pattern(r"\b(?:i|we)(?:'ll| will) (?!let you|be )")


class Clause(Struct, frozen=True, gc=False):
    """A part of a sentence that states, asks or denies one thing."""

    text: str
    """The clause in lower case, without the set phrases that only look like negations or conditions."""
    written: str
    """The clause in its own letter case."""
    sentence: int
    """The number of the clause's sentence."""
    frame: Frame | None
    """What the rest of the sentence, or the line that introduces the list, makes of the clause."""
    lead_in: int | None
    """The number of the sentence that introduces the clause's list, if it is in one."""


def plain(text: str) -> str:
    """Drop the text's markup, straighten its quotes, and write JSON's members as status lines."""
    text = _TAG.regex.sub("\n", text.translate(_PLAIN))
    return _JSON_QUOTES.regex.sub(lambda member: f"{member[1].replace('_', ' ')}: {member[2]}", text)


def sentences_of(line: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.regex.split(" ".join(line.split())) if sentence]


def clauses_of(text: str) -> Iterator[Clause]:
    """Yield the clauses of a text that `plain` has cleaned."""
    number = 0
    lead_in: int | None = None
    list_frame: Frame | None = None
    for line in filter(None, map(str.strip, text.splitlines())):
        is_listed = _LIST_ITEM(line)
        for sentence in sentences_of(_LIST_ITEM.regex.sub("", line)):
            number += 1
            if not is_listed:
                lead_in, list_frame = None, None
            for written, lowered, frame in _framed_parts(sentence):
                yield Clause(lowered, written, number, frame or list_frame, lead_in)
            if not is_listed and sentence.endswith(":"):
                lead_in, list_frame = number, _frame_of_list(sentence.lower(), line.lower())


def _frame_of_list(lead_in: str, paragraph: str) -> Frame | None:
    """Return what a list is, by the sentence that introduces it and by the paragraph which that ends."""
    if grammar.CONDITION(lead_in):
        return "condition"
    if grammar.NEGATION(lead_in):
        return "denial"
    return "promise" if grammar.FUTURE(lead_in) or grammar.PROPOSAL(lead_in) or _PLAN(paragraph) else None


def _framed_parts(sentence: str) -> Iterator[tuple[str, str, Frame | None]]:
    """Yield each clause as written and in lower case. A question or an opening condition frames all that follows."""
    is_question = sentence.rstrip("\"') ").endswith("?")
    parts = [part.strip() for part in _CLAUSE_BREAK.regex.split(_INSERTION.regex.sub("", sentence)) if part.strip()]
    frame: Frame | None = None
    for position, written in enumerate(parts, 1):
        lowered = re.sub(" +", " ", grammar.SET_PHRASE.regex.sub("", written.lower())).strip()
        if _TAKEN_AS_TRUE(lowered):
            frame = None
        elif is_question and (grammar.ASKS(lowered) or (position == len(parts) and not grammar.OWN_PERFECT(lowered))):
            frame = "question"
        elif frame != "question" and grammar.OPENS_CONDITION(lowered):
            frame = "condition"
        yield written, lowered, frame
