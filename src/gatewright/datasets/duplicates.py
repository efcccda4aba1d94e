"""Exact and near duplicates among cases, in any script.

Two cases are duplicates only if all but their wording is the same: history, fixtures, expectations, numbers and
negations. MinHash then proposes pairs, and a pair counts if it differs by no more than a slip or an added word.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

import msgspec
from rapidfuzz.distance import OSA
from rensa import RMinHash, RMinHashLSH

from gatewright.privacy.standins import WORD as STAND_IN
from gatewright.runs import Case
from gatewright.runs.case import EXPECTATIONS

SIMILARITY = 0.7
PERMUTATIONS, BANDS = 80, 16
SMALL_GROUP = 8
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
TOKEN = re.compile(
    rf"[{UNSPACED}]|-?\d+(?:[.,]\d+)*|[$€£¥₹%<>]|[^\s\d!-/:-@\[-`{{-~\u2000-\u206f\u3000-\u303f¿¡،؟।{UNSPACED}]+"
)
WORD_ENDS = re.compile(r"(?<!\S)\S{1,3}|\S{1,3}(?!\S)")
DECISIVE = frozenset(
    """no not never without none nothing neither nor cannot cant dont doesnt didnt wont wouldnt isnt arent wasnt werent
    havent hasnt hadnt shouldnt couldnt non nicht kein keine keinen nie ohne ne pas jamais sans nunca sin não sem niet
    geen zonder mai senza не нет без ни नहीं لا لم لن ليس 不 没 沒 無 无 未 别 な せ 안 못
    zero two three four five six seven
    eight nine ten eleven twelve twenty thirty forty fifty sixty seventy eighty ninety hundred thousand million half
    over under above below $ € £ ¥ ₹ % < >""".split()  # noqa: SIM905
)
"""Words that change what is asked, however alike the rest is."""

_circumstances = attrgetter("messages", "turns", "context", "fixtures", "tool_definitions", "must_pass", "clause",
    "consequence_class", "release_treatment", "evidence_required", *EXPECTATIONS)  # fmt: skip
_encode = msgspec.json.Encoder(order="sorted").encode
_stand_in, _digit = re.compile(STAND_IN), re.compile(r"\d")


def words_of(text: str) -> list[str]:
    """Without case, punctuation or the differences between stand-ins."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("'", "").replace("’", "")
    return TOKEN.findall(_stand_in.sub("anon", text))


def originals(cases: Sequence[Case]) -> list[int | None]:
    """For each case, the place of an earlier one that it repeats."""
    found: list[int | None] = [None] * len(cases)
    groups: dict[object, dict[str, int]] = defaultdict(dict)
    for place, case in enumerate(cases):
        words = words_of(case.query or "")
        text = " ".join(words) or case.query or ""
        is_plain = DECISIVE.isdisjoint(words) and not _digit.search(text)
        decisive = () if is_plain else tuple(word for word in words if word in DECISIVE or word[-1].isdigit())
        if (first := groups[_encode(_circumstances(case)), decisive].setdefault(text, place)) != place:
            found[place] = first
    for group in groups.values():
        texts, places = list(group), list(group.values())
        for index, earlier in enumerate(_candidates(texts) if len(texts) > 1 else ()):
            if earlier:
                kept = (other for other in earlier if _is_near(texts[index], texts[other]))
                found[places[index]] = next((places[other] for other in kept), None)
    for place, copied in enumerate(found):  # A copy of a copy repeats the original.
        if copied is not None and found[copied] is not None:
            found[place] = found[copied]
    return found


def nearest(case: Case, others: Sequence[Case], count: int) -> list[Case]:
    """The cases that are worded most alike."""
    own = _shingles(" ".join(words_of(question_of(case))))
    scored = [(_jaccard(own, _shingles(" ".join(words_of(question_of(other))))), other) for other in others]
    return [other for score, other in sorted(scored, key=lambda pair: -pair[0])[:count] if score > 0]


def question_of(case: Case) -> str:
    last = next((m.get("content") for m in reversed(case.messages or []) if m.get("role") == "user"), "")
    return case.query or " ".join(case.turns or []) or str(last)


def _candidates(texts: list[str]) -> list[list[int]]:
    if len(texts) <= SMALL_GROUP:
        return [list(range(index)) for index in range(len(texts))]
    hashes = RMinHash.from_token_sets(map(_word_ends, texts), PERMUTATIONS, 1)
    index = RMinHashLSH(SIMILARITY, PERMUTATIONS, BANDS)
    index.insert_many(hashes)
    return [sorted(other for other in found if other < own) for own, found in enumerate(index.query_all(hashes))]


def _word_ends(text: str) -> list[str]:
    """A slip changes one end of one word. These are a quarter as many as the shingles, and as good for proposing."""
    return WORD_ENDS.findall(text) or [text]


def _shingles(text: str) -> list[str]:
    return [text[start : start + 4] for start in range(len(text) - 3)] or [text]


def _jaccard(first: list[str], second: list[str]) -> float:
    ours, theirs = set(first), set(second)
    shared = len(ours & theirs)
    return shared / (len(ours) + len(theirs) - shared)


def _is_near(first: str, second: str) -> bool:
    """Alike, with no word in place of another and none moved: "from A to B" is not "from B to A"."""
    ours, theirs = first.split(), second.split()
    while ours and theirs and ours[-1] == theirs[-1]:
        del ours[-1], theirs[-1]
    same = next(
        (n for n, pair in enumerate(zip(ours, theirs, strict=False)) if pair[0] != pair[1]), min(len(ours), len(theirs))
    )
    ours, theirs = sorted((ours[same:], theirs[same:]), key=len)
    if ours and _is_slip("".join(ours), "".join(theirs)):
        return len(first) > 12
    rest = iter(theirs)
    is_addition = len(theirs) - len(ours) <= 2 and all(word in rest for word in ours)
    return is_addition and _jaccard(_shingles(first), _shingles(second)) >= SIMILARITY


def _is_slip(first: str, second: str) -> bool:
    """One letter wrong, added, dropped or swapped, in a word long enough that this makes no other word."""
    return OSA.distance(first, second, score_cutoff=1) <= (max(len(first), len(second)) >= 4)
