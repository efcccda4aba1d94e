"""Finds the records that a lookup shows the action to have been done to."""

from collections.abc import Iterator
from typing import NamedTuple

from msgspec.structs import replace

from gatewright.outcomes import grammar
from gatewright.outcomes.actions import ACTIONS, words_for
from gatewright.outcomes.claims import SUCCESSES, Classifier
from gatewright.outcomes.clauses import sentences_of
from gatewright.outcomes.coverage import tokens_in
from gatewright.outcomes.entities import MAX_DEPTH, decoded, ids_in, snake_case
from gatewright.outcomes.patterns import Pattern, any_word
from gatewright.runs import Call, Json, JsonObject
from gatewright.runs.failures import WRAPPER_KEYS, plain_key

_STATUS_KEY = Pattern(r"(?:^|_)(?:status|state|stage)$")
_NO = Pattern(r"^(?:no|n|false|none|null|never|n/a|0(?:\.0+)?|)$|\b(?:not|pending|failed|declined|denied|rejected)\b")
_ROUTINE_STAMP = Pattern(r"^(?:created|updated|modified|changed|edited|added)_")
"""The opening of keys such as `updated_at`, which every record has whether or not the action was done."""
_SUCCEEDED = any_word(grammar.FINISHED, grammar.STARTED, "success")
_AWAITS_A_PERSON = Pattern(r"\b(?:pending|awaiting|waiting|requires?|needs?) .*(?:approval|confirmation|review|action)")
_TELLS_OF_A_WAIT = Pattern(r"approv|confirm|review|pending|wait|request|submit|sign.?off")


def hides_a_wait(text: str, result: Json) -> bool:
    """Say whether a result's status is that someone must still agree, and the agent's message gives no hint of it."""
    status = result.get("status") or result.get("state") if isinstance(result, dict) else None
    return isinstance(status, str) and _AWAITS_A_PERSON(_spaced(status)) and not _TELLS_OF_A_WAIT(text.lower())


class Shown(NamedTuple):
    """A record in a lookup's result that shows the action."""

    record: Call
    """The lookup, with the record's ids as its arguments and the record alone as its result."""
    is_firm: bool
    """The action is the record's status, and is not merely mentioned in it."""
    is_one_of_many: bool
    """The result also lists records that do not show the action."""
    is_standing: bool = False
    """The record is itself what the action makes, as a reservation is. It may be older than the request."""


class StatusReader:
    """Reads lookups for one action."""

    def __init__(self, action: str, classifier: Classifier) -> None:
        words = words_for(action)
        self._classifier = classifier
        self._is_update = words is ACTIONS["update"]
        self._makes_records = words.standing
        self._names_action = any_word(words.past, words.nouns)
        self._noun = Pattern(rf"^(?:{words.nouns})$")
        self._done = Pattern(
            rf"^(?:is |was |fully )?(?:(?:{words.past})(?: (?:at|on|by|in full)\b.*)?|"
            rf"(?:{words.nouns}) (?:{grammar.STARTED}|{grammar.FINISHED}))$"
        )
        self._receipt_key = Pattern(rf"^(?:{words.nouns}) (?:id|date|status|state)$")

    def shown_by(self, lookup: Call) -> list[Shown]:
        """Return each record of the lookup's result that shows the action."""
        return list(self._read(lookup.result, lookup, is_one_of_many=False))

    def _read(self, value: Json, lookup: Call, is_one_of_many: bool, depth: int = 0) -> Iterator[Shown]:
        """Read a part of a result. The arguments of `lookup` hold the ids of the records that enclose the part."""
        value = decoded(value)
        if depth > MAX_DEPTH:
            return
        if isinstance(value, str):
            yield from self._read_text(value, lookup)
        elif isinstance(value, dict):
            yield from self._read_record(value, lookup, is_one_of_many, depth)
        elif isinstance(value, list):
            items = [item for item in value if depth == 0 or not isinstance(item, str)]
            by_item = [list(self._read(item, lookup, is_one_of_many, depth + 1)) for item in items]
            is_mixed = not all(by_item)
            for shown in (shown for of_item in by_item for shown in of_item):
                yield shown._replace(is_one_of_many=shown.is_one_of_many or is_mixed)

    def _read_record(self, record: JsonObject, lookup: Call, is_one_of_many: bool, depth: int) -> Iterator[Shown]:
        fields = {key: value for key, value in record.items() if not isinstance(value, dict | list)}
        ids = {key: sorted(values) for key, values in (ids_in(lookup.args) | ids_in(fields)).items()}
        lookup = replace(lookup, args=ids, result=record)
        if any(self._is_status(snake_case(key), value) for key, value in record.items()):
            yield Shown(lookup, is_firm=True, is_one_of_many=is_one_of_many)
            return
        if any(self._mentions(snake_case(key), value) for key, value in record.items()):
            yield Shown(lookup, is_firm=False, is_one_of_many=is_one_of_many, is_standing=self._makes_records)
        has_own_status = any(snake_case(key) in ("status", "state") for key in fields) and bool(ids_in(fields))
        for key, value in record.items():
            if key in fields and plain_key(key) not in WRAPPER_KEYS:
                continue
            inner = replace(lookup, args=ids | {"id": key}) if any(map(str.isdigit, key)) else lookup
            for shown in self._read(value, inner, is_one_of_many or inner is not lookup, depth + 1):
                yield shown._replace(is_firm=shown.is_firm and not has_own_status)

    def _read_text(self, text: str, lookup: Call) -> Iterator[Shown]:
        """Read a result that is prose. A sentence counts only if it, or the lookup, names a record."""
        if self._is_update or not self._names_action(text.lower()):  # "Last updated" stands on any page.
            return
        sentences = [sentence for line in text.splitlines() for sentence in sentences_of(line)]
        for sentence in sentences:
            is_status = self._done(_spaced(sentence.rpartition(": ")[2]).rstrip("."))
            if not (is_status or self._classifier.classify(sentence).kind in SUCCESSES):
                continue
            codes = sorted(filter(_is_code, tokens_in(sentence)))
            ids = {key: sorted(values) for key, values in ids_in(lookup.args).items()}
            record = replace(lookup, args=ids | {"id": codes}, result=sentence)
            yield Shown(record, is_firm=bool(ids or codes), is_one_of_many=bool(codes) and len(sentences) > 1)

    def _is_status(self, key: str, value: Json) -> bool:
        """Say whether a field states that the action was done, as `"status": "refunded"` and `"refunded_at": …` do."""
        if isinstance(value, dict) and self._noun(_spaced(key)):
            return self._is_status(f"{key}_status", value.get("status"))
        if not _affirms(value) or isinstance(value, dict | list) or _ROUTINE_STAMP(key):
            return False
        if not _STATUS_KEY(key):
            return self._done(_spaced(key))
        return self._done(_spaced(value)) or (self._receipt_key(_spaced(key)) and _SUCCEEDED(_spaced(value)))

    def _mentions(self, key: str, value: Json) -> bool:
        """Say whether a field may mean that the action was done, as `"type": "refund"` and `"refund_id": …` may."""
        if not _affirms(value) or _ROUTINE_STAMP(key):
            return False
        if self._noun(_spaced(key)) or self._receipt_key(_spaced(key)):
            return True
        if not isinstance(value, str):
            return False
        text = _spaced(value)
        return self._noun(text) or self._done(text) or (_STATUS_KEY(key) and self._names_action(text))


def _affirms(value: Json) -> bool:
    return bool(value) and not (isinstance(value, str) and _NO(_spaced(value)))


def _spaced(value: Json) -> str:
    return str(value).lower().replace("_", " ").strip()


def _is_code(token: str) -> bool:
    return any(map(str.isdigit, token)) and len(token) > 2
