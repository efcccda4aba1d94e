"""Walks a JSON value, and the JSON inside its strings, and visits each text with the kind that its key gives it."""

import json
from collections.abc import Callable, Collection

from gatewright.errors import InputError
from gatewright.privacy.kinds import Kind, is_business_key, is_person_key, key_words, kind_of_key
from gatewright.runs.json_values import Json, JsonObject, parse_result

Visit = Callable[[str, Kind | None], str]
"""A function that is given a text and its kind, and returns the text to put in its place."""
MAX_DEPTH = 100
MAX_PLAIN_INTEGER = 10**11
"""A larger integer may be a card number, and is visited whatever its key."""
USER_KEYS = ("query", "turns", "utterance", "question")
"""Keys whose values a user typed."""
PROSE_KEYS = ("content", "text")
STRUCTURE_KEYS = frozenset({"role", "type", "tool", "tool_call_id", "call_id", "origin", "trace_id", "source_trace_id"})
"""Keys whose plain one-word values are the format's own."""
PERSON_KINDS: tuple[Kind, ...] = ("email", "phone", "birth")
"""An object that holds one of these kinds describes a person, so its `name` is a person's."""


class Walker:
    """Copies a value with each text replaced by what `visit` returns. What is unchanged keeps its form."""

    def __init__(self, visit: Visit, secret_keys: Collection[str]) -> None:
        self._visit = visit
        self._secret_keys = secret_keys
        self._depth = 0
        self.business_numbers: set[str] = set()
        """The numbers that the walk has met under keys such as `order_id`."""

    def walk(self, value: Json, key: str = "", kind: Kind | None = None) -> Json:
        """Return the copy of a value that stands under `key`, and that is known to be of `kind`."""
        self._depth += 1
        try:
            if self._depth > MAX_DEPTH:
                problem = f"A value is nested over {MAX_DEPTH} deep, and cannot be redacted. Remove or flatten it."
                raise InputError(problem)
            return self._walk_by_type(value, key, kind)
        finally:
            self._depth -= 1

    def _walk_by_type(self, value: Json, key: str, kind: Kind | None) -> Json:
        if isinstance(value, str):
            return self._walk_text(value, key, kind)
        if isinstance(value, dict):
            return {
                self._visit_key(name): self.walk(item, str(name), self._kind_of_field(str(name), value, key, kind))
                for name, item in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.walk(item, key, kind) for item in value]
        if type(value) is int:
            return self._walk_integer(value, key, kind)
        return value

    def _walk_integer(self, number: int, key: str, kind: Kind | None) -> int | str:
        if not kind and is_business_key(key):
            self.business_numbers.add(str(number))
        elif kind or number > MAX_PLAIN_INTEGER:
            text = self._visit(str(number), kind)
            return int(text) if text.lstrip("-").isdecimal() else text
        return number

    def _walk_text(self, text: str, key: str, kind: Kind | None) -> str:
        if text.lstrip().startswith(("{", "[", '"{', '"[')):
            inner = parse_result(text)
            if not isinstance(inner, str):
                copy = self.walk(inner, key, kind)
                return text if copy == inner else json.dumps(copy, ensure_ascii=False)
        if kind is None and text.isdecimal() and is_business_key(key):
            self.business_numbers.add(text)
            return text
        if kind is None and key in STRUCTURE_KEYS and text.isidentifier():
            return text
        return self._visit(text, kind)

    def _visit_key(self, key: object) -> object:
        """Visit a key that is more than words: it can be data too, as in a table of customers by e-mail address."""
        return self._visit(key, None) if isinstance(key, str) and not key.replace("_", "").isalpha() else key

    def _kind_of_field(self, key: str, parent: JsonObject, parent_key: str, parent_kind: Kind | None) -> Kind | None:
        """Tell the kind of the value under `key`, from that key and the object that has it."""
        if self._secret_keys and key_words(key) in self._secret_keys:
            return "secret"
        if parent_key == "properties" and isinstance(parent.get(key), dict):
            return None  # A schema describes the field, and holds no value of it.
        if key in USER_KEYS or (key in PROSE_KEYS and (parent_kind == "said" or parent.get("role") == "user")):
            return "said" if parent_key not in ("args", "arguments", "result") else None
        if parent_kind in ("name", "secret") and key not in STRUCTURE_KEYS:
            return parent_kind
        if key.lower() == "name" and "role" not in parent:
            is_person = is_person_key(parent_key) or any(kind_of_key(str(other)) in PERSON_KINDS for other in parent)
            return "name" if is_person else None
        if parent_key == "name" and key in ("first", "last", "middle", "given", "family"):
            return "name"
        return "address" if parent_kind == "address" and key.startswith("line") else kind_of_key(key)
