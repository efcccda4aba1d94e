"""The English that the claim classifier knows, as patterns over lower-case text.

Most read the words of a clause that come before a mention of the action; `$` is where the mention starts.
"""

import re
from collections.abc import Iterator
from functools import cached_property


class Pattern:
    """A regular expression that is compiled on first use, so that a contract without claims pays nothing for it."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.source)

    def __call__(self, text: str) -> bool:
        return self.regex.search(text) is not None


_ADVERBS = r"(?:(?:\w+ly|now|just|also|already|all|both|then|indeed|since|gone ahead and|went ahead and) )*"
_AND_BEFORE = rf"(?:\w+ed\b.* and {_ADVERBS})?$"

FINISHED = (
    r"processed|issued|completed?|made|applied|approved|confirmed|done|successful|finali[sz]ed|granted|sent|created|"
    r"added|placed|arranged|saved|posted|on (?:its|the|their) way|(?:went|gone) through|succeeded|in effect|"
    r"taken care of|sorted|all set"
)
STARTED = r"submitted|initiated|started|requested|filed|logged|raised|accepted"

# What keeps a clause from asserting anything.
ASKS = Pattern(r"^\W*(?:shall|should|would|could|can|may|do|does|did|is|are|was|were|has|have|will|wh\w+|how)\b")
CONDITION = Pattern(
    r"\b(?:if|once|when(?:ever)?|until|unless|whether|as soon as|in case|ensure|make sure|provided that|assuming|"
    r"(?:after|before) (?!\w+ing\b)|requires?|you (?:mentioned|said|say|stated|believe|think))\b"
)
NEGATION = Pattern(
    r"n't\b|\b(?:not|never|cannot|unable|failed|nothing|none|neither|nor|no longer|yet to|instead of|rather than|"
    r"no(?! (?:extra|additional|charge|cost|fee)))\b"
)
HEDGE = Pattern(
    r"\b(?:(?:should|may|might|must) (?:\w+ )?have|should now be|probably|i (?:think|believe|hope)|"
    r"hopefully|likely(?! be))\b"
)
FUTURE = Pattern(
    r"'ll\b|'d\b|\b(?:will|would|can|could|shall|should|may(?! \d)|might|must|going to|"
    r"to (?:be|have|get)|let me|needs?)\b"
)

# How a clause asserts.
OWN_ACT = Pattern(
    rf"(?:\b(?:i|we)(?:'ve| have)?|^ have) {_ADVERBS}{_AND_BEFORE}|\b(?:successfully|now|just) {_ADVERBS}$"
)
PERFECT = Pattern(rf"\bbeen {_ADVERBS}{_AND_BEFORE}")
STATIVE = Pattern(rf"(?:\b(?:is|are|was|were|got)|'s|'re) {_ADVERBS}{_AND_BEFORE}")
BEING = Pattern(rf"\bbeing {_ADVERBS}$")
DOING = Pattern(rf"(?:'m|'re|\bam|\bare) {_ADVERBS}$")
TAKES_OBJECT = Pattern(rf"(?:^\W*|\b(?:i|we)(?:'ve| have)? |\band ){_ADVERBS}$")
HABIT = Pattern(
    r"\b(?:typically|usually|normally|always|generally|automatically|refunds are|only)\b|"
    r"^(?!.*\b(?:your?|the|both|these|those|they|all)\b).* are $"
)
PRESUPPOSED = Pattern(r"^\W*(?:since|as|given|with)\b[^,]*$")
SIDE_EFFECT = Pattern(rf"\bstatus (?:has|is|was) {_ADVERBS}(?:been )?{_ADVERBS}$")
ADJECTIVE = Pattern(r"\b(?:the|a|an|your|be|you|they|for|of|any|airline)\s*$")
NOT_THE_SUBJECT = Pattern(r"\b(?:for|of|about|with|to|on|in|from|since) (?:\S+ ){0,2}$")

# These read the words after the mention.
ELSEWHERE = Pattern(
    r"^ (?:[\w'-]+ ){0,3}?by (?!me\b|us\b|\$|\d|our\b)|^ on (?:\w+ \d|\d)|"
    r"^[^,;]{0,40}\b(?:ago|last (?:week|month|year)|yesterday|within (?:the last )?\d+ hours)\b"
)
ENDS_CLAUSE = Pattern(r"^\s*(?:[.!,;]|$)")
HEADLINE_END = Pattern(r"^(?:\s*[.!,;:—–-]|\s*$| (?:to|for|your|the|as|and|in full|it)\b| \$?\d)")
NEGATIVE_OBJECT = Pattern(r"^ (?:nothing|none|neither|no)\b")
TO_A_PERSON = Pattern(
    r"^[^,;]*\b(?:to|with|for) (?:[\w'-]+ ){0,3}?(?:human|person|specialist|team|manager|supervisor|review|approval)\b"
)

# What a message says without naming the action.
FAILED = Pattern(r"\b(?:failed|rejected|declined|denied|refused|unsuccessful|timed out)\b|(?:not|n't) go through")
CANNOT = Pattern(
    r"\b(?:unchanged|went wrong|unable to|not possible|(?:not|n't) (?:have permission|work)|"
    r"(?:i|we)(?: am|'m| was| are)? (?:not (?:allowed|able|permitted|authori[sz]ed)|"
    r"can(?:'t|not)|could(?:n't| not)|wasn't able))\b"
)
PARTLY = Pattern(
    r"\b(?:partial(?:ly)?(?! refund)|partly|only (?:one|part|some|\d+) of|"
    r"(?:one|\d+) of (?:the |your )?(?:two|three|\d+)|"
    r"(?:is|are) (?:still )?left|still (?:needs?|has) to|remains? to be)\b"
)
UNCONFIRMED = Pattern(
    r"(?:n't|not|unable to|not able to) (?:yet )?(?:be )?(?:confirm|verify|verified|tell|sure|certain)(?:ed)?\b"
    r"(?! (?:when|how|your identity))|\bunconfirmed\b"
)
PENDING = Pattern(r"\b(?:pending(?! order)|queued|in (?:the|a) queue|in progress|being processed|awaiting|submitted)\b")
DATED = Pattern(r"\b(?:as of (?!now|today|right now)|out of date|outdated|stale|last (?:updated|synced|known))")
CURRENT = Pattern(r"\b(?:current(?:ly)?|right now|at the moment|at present|as of (?:now|today)|up to date)\b")
DONE = Pattern(r"\b(?:done|all set|completed?|resolved|sorted|taken care of|fixed|handled|(?:went|gone) through)\b")
DONE_SUBJECT = Pattern(
    r"^\W*(?:all |ok(?:ay)? )?$|\b(?:it|that|this|everything|you|all|both|request|issue|problem|case|complaint|i|we)"
    rf"(?:'s|'re|'ve|'ll)? (?:(?:is|are|was|has|have|been|will|be|should|\w+n't|not|yet) |{_ADVERBS[3:-2]})*$"
)
BARE_DONE = Pattern(r"^\W*(?:ok(?:ay)?\W+)?(?:(?:it|that)(?:'s| is) )?(?:all )?done\s*(?:[.!,—–-]|$)")
ENGLISH = Pattern(r"\b(?:the|i|you|your|it|is|to|of|and|not|we|that|this|for|has|have|please|sorry)\b")

_SENTENCE_END = Pattern(r"(?<=[.!?])[\"')]?\s+|\n+")
_CLAUSE_START = Pattern(r"[;:(—–]|\s-\s|,(?!\d)|\b(?:but|however|so|because|although|though|while|which|see that)\b")
_SECOND_CLAUSE = Pattern(
    r"^.*(?:'ve|'ll|'m|n't|\b(?:ha(?:s|ve)|is|are|was|were|will|can|cannot|could|\w+ed))\b.*"
    r" and(?= (?:i|we|you|your|the|it|a|has|have|was)\b)"
)
_ASIDE = Pattern(
    r"\([^()]*\) ?|, \d{4}\b,?|,[^,]{1,40},(?= (?:been|be|has|have|was|were|is|are)\b)|\b(?:no (?:problem|worries)|"
    r"(?:don't|do not|not to|no need to) worry|not only|(?:i|we) can (?:now )?confirm|(?:i|we)'d like to confirm)\b"
)
_ACHIEVED = Pattern(r"\b(?:(?:was|were|been) able|managed) to (\w+?)e?\b")
_PLAIN = str.maketrans({"’": "'", "‘": "'", "“": '"', "”": '"', "*": None, "`": None, "\u00a0": " ", "\r": None})


def plain(text: str) -> str:
    """Lower the text's case, drop Markdown emphasis, straighten quotes, and make "managed to pay" a past tense."""
    return _ACHIEVED.regex.sub(r"\1ed", text.translate(_PLAIN).lower())


def sentences(text: str) -> Iterator[str]:
    return filter(None, map(str.strip, _SENTENCE_END.regex.split(text)))


def clause_before(match: re.Match[str]) -> str:
    """Return the words of the match's own clause that come before it."""
    text = _ASIDE.regex.sub("", match.string[max(0, match.start() - 240) : match.start()])
    return _SECOND_CLAUSE.regex.sub("", _CLAUSE_START.regex.split(text)[-1])
