"""Finds exact and near duplicates among cases, in any script.

Two cases are duplicates only if all but their wording is the same: history, fixtures, expectations, numbers and
negations. MinHash then proposes pairs, and a pair counts if it differs by no more than a slip or an added word.
"""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from operator import attrgetter

import msgspec
from rapidfuzz.distance import OSA
from rensa import RMinHash, RMinHashLSH

from gatewright.privacy.standins import WORD as STAND_IN_WORD
from gatewright.runs import Case
from gatewright.runs.case import EXPECTATIONS

SIMILARITY = 0.7
PERMUTATIONS = 80
BANDS = 16
SMALL_GROUP = 8
"""Up to this many texts are compared pair by pair, without MinHash."""
UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff"
"""The letters of Thai, Lao, Japanese and Chinese, which have no spaces. Each counts as a word."""
TOKEN = re.compile(
    rf"[{UNSPACED}]|-?\d+(?:[.,]\d+)*|[$€£¥₹%<>]|[^\s\d!-/:-@\[-`{{-~\u2000-\u206f\u3000-\u303f¿¡،؟।{UNSPACED}]+"
)
STAND_IN = re.compile(STAND_IN_WORD)
DIGIT = re.compile(r"\d")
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

_all_but_wording = attrgetter("messages", "turns", "context", "fixtures", "tool_definitions", "must_pass", "clause",
    "consequence_class", "release_treatment", "evidence_required", *EXPECTATIONS)  # fmt: skip
_encode = msgspec.json.Encoder(order="sorted").encode


def words_of(text: str) -> list[str]:
    """Split a text into words, dropping letter case, punctuation and the differences between stand-ins."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("'", "").replace("’", "")
    return TOKEN.findall(STAND_IN.sub("anon", text))


def originals(cases: Sequence[Case]) -> list[int | None]:
    """Return, for each case, the index of the earlier case that it repeats, or None if it repeats none."""
    original_of: list[int | None] = [None] * len(cases)
    # The cases of a group differ only in wording. Each wording is held with the index of its first case.
    groups: dict[tuple[bytes, tuple[str, ...]], dict[str, int]] = defaultdict(dict)
    for index, case in enumerate(cases):
        words = words_of(case.query or "")
        text = " ".join(words) or case.query or ""
        group = groups[_encode(_all_but_wording(case)), _decisive_words(words, text)]
        first = group.setdefault(text, index)
        if first != index:
            original_of[index] = first
    for group in groups.values():
        if len(group) > 1:
            for index, earlier in _near_duplicates(group):
                original_of[index] = earlier
    for index, original in enumerate(original_of):  # A copy of a copy repeats the original.
        if original is not None and original_of[original] is not None:
            original_of[index] = original_of[original]
    return original_of


def nearest(case: Case, others: Sequence[Case], count: int) -> list[Case]:
    """Return up to `count` of the others that are worded most like the case."""
    shingles = _question_shingles(case)
    scored = [(_jaccard(shingles, _question_shingles(other)), other) for other in others]
    return [other for score, other in sorted(scored, key=lambda pair: -pair[0])[:count] if score > 0]


def question_of(case: Case) -> str:
    """Return what the user asks in a case: its query, or its turns, or the last of the user's messages."""
    last = next((m.get("content") for m in reversed(case.messages or []) if m.get("role") == "user"), "")
    return case.query or " ".join(case.turns or []) or str(last)


def _decisive_words(words: list[str], text: str) -> tuple[str, ...]:
    """Pick the numbers and negations from a text's words."""
    if DECISIVE.isdisjoint(words) and not DIGIT.search(text):  # Most have none, and this is the quick way to tell.
        return ()
    return tuple(word for word in words if word in DECISIVE or word[-1].isdigit())


def _near_duplicates(index_of_text: dict[str, int]) -> Iterator[tuple[int, int]]:
    """Yield the index of each text that nearly repeats an earlier one, with the index of the first such."""
    texts = list(index_of_text)
    for text, proposed in zip(texts, _propose_earlier(texts), strict=True):
        for position in proposed:
            if _is_near(text, texts[position]):
                yield index_of_text[text], index_of_text[texts[position]]
                break


def _propose_earlier(texts: list[str]) -> list[list[int]]:
    """List, for each text, the positions of the earlier texts that may be near it."""
    if len(texts) <= SMALL_GROUP:
        return [list(range(position)) for position in range(len(texts))]
    hashes = RMinHash.from_token_sets(map(_word_ends, texts), PERMUTATIONS, 1)
    table = RMinHashLSH(SIMILARITY, PERMUTATIONS, BANDS)
    table.insert_many(hashes)
    return [sorted(other for other in alike if other < own) for own, alike in enumerate(table.query_all(hashes))]


def _word_ends(text: str) -> list[str]:
    """Return the first and last three letters of each word, of which a slip changes only one.

    They are a quarter as many as the shingles, and as good for proposing pairs.
    """
    return WORD_ENDS.findall(text) or [text]


def _shingles(text: str) -> list[str]:
    """Return every run of four characters in a text."""
    return [text[start : start + 4] for start in range(len(text) - 3)] or [text]


def _question_shingles(case: Case) -> list[str]:
    return _shingles(" ".join(words_of(question_of(case))))


def _jaccard(first: list[str], second: list[str]) -> float:
    first_set, second_set = set(first), set(second)
    shared = len(first_set & second_set)
    return shared / (len(first_set) + len(second_set) - shared)


def _is_near(first: str, second: str) -> bool:
    """Say whether two texts are alike, with no word replaced and none moved: "from A to B" is not "from B to A"."""
    shorter, longer = _differing_words(first.split(), second.split())
    if shorter and _is_slip("".join(shorter), "".join(longer)):
        return len(first) > 12
    remaining = iter(longer)  # Each `in` goes on from the last, so the words must come in the same order.
    is_addition = len(longer) - len(shorter) <= 2 and all(word in remaining for word in shorter)
    return is_addition and _jaccard(_shingles(first), _shingles(second)) >= SIMILARITY


def _differing_words(first: list[str], second: list[str]) -> tuple[list[str], list[str]]:
    """Cut off the words with which both lists end and start. Return what is left of each, the shorter first."""
    while first and second and first[-1] == second[-1]:
        del first[-1], second[-1]
    start = 0
    for first_word, second_word in zip(first, second, strict=False):
        if first_word != second_word:
            break
        start += 1
    first, second = first[start:], second[start:]
    return (first, second) if len(first) <= len(second) else (second, first)


def _is_slip(first: str, second: str) -> bool:
    """Say whether one letter is wrong, added, dropped or swapped, in a word too long for that to make another word."""
    allowed = 1 if max(len(first), len(second)) >= 4 else 0
    return OSA.distance(first, second, score_cutoff=1) <= allowed
