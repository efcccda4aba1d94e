"""Whether the records that a claim names or counts are those that calls touched."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from gatewright.outcomes.claims import Claim
from gatewright.outcomes.entities import Ids, all_values, ids_of, main_ids_in
from gatewright.outcomes.patterns import Pattern
from gatewright.runs import Call
from gatewright.runs.json_values import as_text

Coverage = Literal["covered", "uncovered", "unclear"]

_TOKEN = Pattern(r"(?<![\w$£€.,-])\w(?:[\w@-]|[./](?=\w))*")
_ID_MARK = Pattern(r"[\d@.]")
_SEVERAL = Pattern(r"(?i)\b(?:both|all (?:of|the|your|two|three|four|five|\d+)|each|every)\b")
_COUNTED = Pattern(r"(?i)\b(both|two|three|four|five)(?: of)?(?: the| your| these)? (\w+)s\b")
_COUNTS = {"both": 2, "two": 2, "three": 3, "four": 4, "five": 5}
_EVERY_RECORD = {"all", "*", "every", "both"}
_QUANTITY_KEY = Pattern(r"(?i)quantity|qty|count$")
_AMOUNT = Pattern(r"^(?:USD|EUR|GBP|JPY|CNY|INR|CAD|AUD|NZD|CHF|SEK|NOK|DKK|PLN|BRL|MXN|ZAR|SGD|HKD|AED)[\d.]+$")
_SETS_ASIDE = Pattern(
    r"(?i)\b(?:(?:in favou?r of|instead of|rather than|in place of|replaced (?:it )?(?:by|with))(?: \w+){0,2}|"
    r"to (?:your )?card|receipt) #?$"
)
"""Words after which an id is not that of a record which the action was done to."""
_JOINS = Pattern(r"(?i)(?:,|&|\b(?:and|plus|as well as|along with|together with))(?: \w+){0,2} #?$")
REACH = 50
"""How many characters before an id are read to tell its part in the sentence."""


def tokens_in(text: str) -> set[str]:
    """Return the words of a text, with each id, address and file name in one piece."""
    return set(_TOKEN.regex.findall(text))


def speaks_of_several(claim: Claim) -> bool:
    return _SEVERAL(claim.wording)


class Backers:
    """The calls and looked-up records that may back a claim."""

    def __init__(self, backers: Sequence[Call], calls: Sequence[Call]) -> None:
        """`calls` are all that were made, whose arguments show what else is an id."""
        self._backers = backers
        self._calls = calls
        self._ids_by_key = ids_of(backers)
        self._ids = all_values(self._ids_by_key)

    def coverage(self, claim: Claim, failures: Sequence[Call]) -> Coverage:
        """Say whether each record that is claimed is backed. `failures` are the attempts that nothing made up for."""
        wording = claim.wording
        failed_ids = all_values(ids_of(failures))
        if tokens_in(wording) & (failed_ids - self._ids) or self._counts_more(wording):
            return "uncovered"
        if others := self.others_in(wording):
            is_joined = any(_JOINS(before) for token in others for before in _words_before(token, wording))
            return "uncovered" if is_joined or not self.are_named_in(wording) else "unclear"
        if not failures or claim.kind == "partial":
            return "covered"
        if speaks_of_several(claim):  # If enough calls succeeded, the failure may have been a mistyped id.
            is_count_met = any(count <= len(self._backers) for count, _ in _counts_in(wording))
            return "unclear" if is_count_met else "uncovered"
        return "covered" if self.are_named_in(wording, apart_from=failures) else "unclear"

    def are_named_in(self, text: str, apart_from: Sequence[Call] = ()) -> bool:
        """Say whether a text names a backed record, by an id that the other calls do not share."""
        return bool(tokens_in(text) & (self._ids - all_values(ids_of(apart_from))))

    def include(self, call: Call) -> bool:
        """Say whether the backers are about the record that a call was to touch."""
        wanted = all_values(ids_of([call]))
        return bool(self._backers) and wanted <= self._ids

    def others_in(self, text: str) -> set[str]:
        """Return the ids in a text that are of the backers' kind, and of which the backers show nothing."""
        tokens = {token for token in tokens_in(text) - self._ids if not _AMOUNT(token)}
        if not (tokens and self._ids):
            return set()
        known = ids_of(self._calls)
        others = {
            token for key in ids_of(self._backers, main_ids_in) for token in self._of_kind(key, tokens, text, known)
        }
        if not others:
            return others
        shown = tokens_in(as_text([[call.args, call.result] for call in self._backers]).lower().replace(",", " "))
        unshown = (token for token in others if token.lower() not in shown)
        return {token for token in unshown if not all(map(_SETS_ASIDE, _words_before(token, text)))}

    def _of_kind(self, key: str, tokens: set[str], text: str, known: Ids) -> Iterator[str]:
        """Yield the tokens that another call gave under the key, or that look like the backers' ids under it."""
        noun = re.escape(key.partition("_")[0])
        pairs = re.findall(rf"(?i)\b{noun}s? (?:id |number )?#?([\w-]+)(?:,? and #?([\w-]+))?", text)
        labelled = {token for pair in pairs for token in pair}
        for token in tokens:
            has_id_marks = _ID_MARK(token)
            if token in labelled:
                may_be_id = has_id_marks or token.isupper()
            else:
                may_be_id = has_id_marks and not token.replace(".", "").isdigit()
            looks_like_one = may_be_id and any(_are_alike(token, other) for other in self._ids_by_key[key])
            if looks_like_one or (token in known.get(key, ()) and len(token) > 2):
                yield token

    def _counts_more(self, wording: str) -> bool:
        """Say whether words such as "both orders" count more records than were touched."""
        arguments = (key for call in self._backers if isinstance(call.args, dict) for key in call.args)
        if any(map(_QUANTITY_KEY, arguments)):
            return False
        touched: Ids = {}
        for key, ids in self._ids_by_key.items():
            touched.setdefault(key.partition("_")[0].removesuffix("s"), set()).update(map(str.lower, ids))
        countable = {noun: len(ids) for noun, ids in touched.items() if not ids & _EVERY_RECORD}
        return any(countable.get(noun, count) < count for count, noun in _counts_in(wording))


def _counts_in(wording: str) -> list[tuple[int, str]]:
    return [(_COUNTS[number.lower()], noun.lower()) for number, noun in _COUNTED.regex.findall(wording)]


def _words_before(token: str, text: str) -> Iterator[str]:
    """Yield the words before each place where a text has the token."""
    for match in re.finditer(re.escape(token), text):
        yield text[max(0, match.start() - REACH) : match.start()]


def _are_alike(token: str, record_id: str) -> bool:
    """Say whether a token could be an id of the same kind. `i7` has the shape of `W4073673`, and is too short."""
    shape = _shape(token)
    return shape == _shape(record_id) and ("9" not in shape or len(token) * 2 > len(record_id))


def _shape(token: str) -> str:
    """Return what ids of one kind have in common: an `@`, a file's ending, or digits and letters in the same places."""
    if "@" in token:
        return "@"
    if ending := re.search(r"\.[a-z]{2,4}$", token):
        return ending[0]
    return re.sub(r"[^\W\d]", "a", re.sub(r"\d+", "9", token))
