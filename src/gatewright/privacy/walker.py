"""Walks a JSON value, and the JSON inside its strings, giving each text with what its key says of it."""

import json
from collections.abc import Callable, Collection
from typing import Any

from gatewright.errors import InputError
from gatewright.privacy.kinds import Kind, is_business_key, is_person_key, key_words, kind_of_key
from gatewright.runs.json_values import parse_result

Visit = Callable[[str, Kind | None], str]
DEEPEST = 100
USER_KEYS = ("query", "turns", "utterance", "question")
PROSE_KEYS = ("content", "text")
STRUCTURE = frozenset({"role", "type", "tool", "tool_call_id", "call_id", "origin", "trace_id", "source_trace_id"})
"""Keys whose plain one-word values are the format's own."""
PERSONAL: tuple[Kind, ...] = ("email", "phone", "birth")


class Walker:
    """Copies a value with each text replaced by what `visit` returns. What is unchanged keeps its form."""

    def __init__(self, visit: Visit, secret_keys: Collection[str]) -> None:
        self.visit, self.secret_keys = visit, secret_keys
        self._depth = 0
        self.business: set[str] = set()
        """The numbers that it has seen under keys such as `order_id`."""

    def walk(self, value: Any, key: str = "", kind: Kind | None = None) -> Any:
        self._depth += 1
        try:
            if self._depth > DEEPEST:
                raise InputError(
                    f"A value is nested over {DEEPEST} deep, and cannot be redacted. Remove or flatten it."
                )
            return self._walk(value, key, kind)
        finally:
            self._depth -= 1

    def _walk(self, value: Any, key: str, kind: Kind | None) -> Any:
        if isinstance(value, str):
            return self._text(value, key, kind)
        if isinstance(value, dict):
            return {self._key(k): self.walk(v, str(k), self._kind(str(k), value, key, kind)) for k, v in value.items()}
        if isinstance(value, list | tuple):
            return [self.walk(item, key, kind) for item in value]
        if type(value) is int and not kind and is_business_key(key):
            self.business.add(str(value))
        elif type(value) is int and (kind or value > 10**11):
            text = self.visit(str(value), kind)
            return int(text) if text.lstrip("-").isdecimal() else text
        return value

    def _text(self, text: str, key: str, kind: Kind | None) -> str:
        if text.lstrip().startswith(("{", "[", '"{', '"[')) and not isinstance(inner := parse_result(text), str):
            changed = self.walk(inner, key, kind)
            return text if changed == inner else json.dumps(changed, ensure_ascii=False)
        if kind is None and text.isdecimal() and is_business_key(key):
            self.business.add(text)
            return text
        return text if kind is None and key in STRUCTURE and text.isidentifier() else self.visit(text, kind)

    def _key(self, key: Any) -> Any:
        """A key can be data too, as in a table of customers by e-mail address."""
        return self.visit(key, None) if isinstance(key, str) and not key.replace("_", "").isalpha() else key

    def _kind(self, key: str, parent: dict[Any, Any], parent_key: str, inherited: Kind | None) -> Kind | None:
        if self.secret_keys and key_words(key) in self.secret_keys:
            return "secret"
        if parent_key == "properties" and isinstance(parent.get(key), dict):
            return None  # A schema describes the field, and holds no value of it.
        if key in USER_KEYS or (key in PROSE_KEYS and (inherited == "said" or parent.get("role") == "user")):
            return "said" if parent_key not in ("args", "arguments", "result") else None
        if inherited in ("name", "secret") and key not in STRUCTURE:
            return inherited
        if key.lower() == "name" and "role" not in parent:
            personal = is_person_key(parent_key) or any(kind_of_key(str(other)) in PERSONAL for other in parent)
            return "name" if personal else None
        if parent_key == "name" and key in ("first", "last", "middle", "given", "family"):
            return "name"
        return "address" if inherited == "address" and key.startswith("line") else kind_of_key(key)
