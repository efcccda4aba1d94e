"""Which records a call touched, and whether a claim is about others."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal

from gatewright.outcomes.claims import Claim
from gatewright.outcomes.patterns import Pattern
from gatewright.runs import Call, Json
from gatewright.runs.json_values import as_text

_ID_KEY = Pattern(
    r"(?:(?:^|_)(?:id|number|no|ref|reference|code)|^(?:order|invoice|ticket|booking|reservation|account|user|customer|"
    r"subscription|request|item|file|recipient|to))s?$"
)
_NOT_A_RECORD = Pattern(r"operation|idempot|payment|attempt|trace|session|reason|zip|postal|currency|phone")
_TOKEN = Pattern(r"(?<![\w$£€.,-])\w(?:[\w@-]|\.(?=\w))*")
_SEVERAL = Pattern(r"(?i)\b(?:both|all (?:of|the|your|two|three|four|five|\d+)|each|every)\b")
_COUNTED = Pattern(r"(?i)\b(both|two|three|four|five)(?: of)?(?: the| your| these)? (\w+)s\b")
_COUNTS = {"both": 2, "two": 2, "three": 3, "four": 4, "five": 5}

Coverage = Literal["covered", "uncovered", "unclear"]


def records_of(call: Call) -> dict[str, frozenset[str]]:
    """Return the ids in a call's arguments, by the argument's name in snake case."""
    if not isinstance(call.args, dict):
        return {}
    named = {re.sub(r"(?<=[a-z])(?=[A-Z])", "_", str(key)).lower(): value for key, value in call.args.items()}
    return {key: frozenset(_ids(value)) for key, value in named.items() if _ID_KEY(key) and not _NOT_A_RECORD(key)}


def is_retried(failure: Call, successes: Sequence[Call]) -> bool:
    """Say whether successful calls touched what a failed one was to touch, going by its first id."""
    key, wanted = next(iter(records_of(failure).items()), ("", frozenset()))
    touched = [records[key] for records in map(records_of, successes) if key in records]
    return not touched or set(map(_bare, wanted)) <= set(map(_bare, frozenset().union(*touched)))


def coverage(claim: Claim, backers: Sequence[Call], failures: Sequence[Call], calls: Sequence[Call]) -> Coverage:
    """Say whether each record that is claimed has a call to back it.

    `failures` are the attempts that no success made up for, and `calls` are all that were made.
    """
    named = set(_TOKEN.regex.findall(claim.wording))
    backed = _ids_by_key(backers)
    backed_ids = set().union(*backed.values())
    if named & (set().union(*_ids_by_key(failures).values()) - backed_ids):
        return "uncovered"
    if _names_another(claim.wording, named - backed_ids, backers, calls) or _counts_more(claim.wording, backed):
        return "uncovered"
    if not failures or claim.kind == "partial":
        return "covered"
    if _SEVERAL(claim.wording):
        return "uncovered"
    return "covered" if named & backed_ids else "unclear"


def _names_another(wording: str, tokens: set[str], backers: Sequence[Call], calls: Sequence[Call]) -> bool:
    """Say whether a token is the id of a record of the backers' kind, of which they show nothing."""
    known = _ids_by_key(calls)
    others: set[str] = set()
    for key, ids in _ids_by_key(backers).items():
        noun = re.escape(key.partition("_")[0])
        labelled = set(re.findall(rf"(?i)\b{noun}s? (?:id |number )?#?([\w-]+)(?:,? and #?([\w-]+))?", wording))
        labelled_ids = {token for pair in labelled for token in pair}
        shapes = set(map(_shape, ids))
        for token in tokens:
            has_digit = any(map(str.isdigit, token))
            looks_like_id = _shape(token) in shapes and ((has_digit and not token.isdigit()) or token in labelled_ids)
            if (looks_like_id and (has_digit or token.isupper())) or (token in known.get(key, ()) and len(token) > 2):
                others.add(token.lower())
    if not others:
        return False
    shown = as_text([[call.args, call.result] for call in backers]).lower()
    return not others <= set(_TOKEN.regex.findall(shown.replace(",", " ")))


def _counts_more(wording: str, backed: dict[str, set[str]]) -> bool:
    """Say whether words such as "both orders" count more records than were touched."""
    touched = {key.partition("_")[0].removesuffix("s"): len(ids) for key, ids in backed.items()}
    counted = ((_COUNTS[number.lower()], noun.lower()) for number, noun in _COUNTED.regex.findall(wording))
    return any(touched.get(noun, count) < count for count, noun in counted)


def _ids_by_key(calls: Sequence[Call]) -> dict[str, set[str]]:
    ids: dict[str, set[str]] = {}
    for call in calls:
        for key, values in records_of(call).items():
            ids.setdefault(key, set()).update(values)
    return ids


def _ids(value: Json) -> Iterator[str]:
    for item in value if isinstance(value, list) else [value]:
        if isinstance(item, str | int):
            yield str(item).lstrip("#")


def _bare(record_id: str) -> str:
    """Return an id without the case and punctuation that a retry may have corrected."""
    return re.sub(r"\W", "", record_id).casefold()


def _shape(token: str) -> str:
    """Return what ids of one kind have in common: digits, or letters, in the same places."""
    return re.sub(r"[^\W\d]", "a", re.sub(r"\d+", "9", token))
