"""The product's one redactor. It learns what is personal in a document, and then removes that everywhere in it."""

import hmac
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from gatewright.errors import InputError
from gatewright.privacy.kinds import Kind, TextMatch, key_words, plain_spacing
from gatewright.privacy.matches import Matches, TextLocation
from gatewright.privacy.patterns import find_bare_numbers, find_patterns
from gatewright.privacy.people import asked_for, find_people
from gatewright.privacy.settings import PrivacySettings
from gatewright.privacy.standins import StandIns
from gatewright.privacy.walker import Walker
from gatewright.runs.json_values import as_text

if TYPE_CHECKING:
    from gatewright.privacy.entities import Entities

MAX_PASSES = 5
FITS: dict[Kind, str] = {
    "email": "@",
    "ip": r"\d",
    "phone": r"\d{3}",
    "card": r"\d{4}",
    "birth": r"\d",
    "number": r"\d",
}
"""What a value must hold to be what its key says. `"email": "sent"` is no address."""


class Redactor:
    def __init__(self, key: bytes, settings: PrivacySettings | None = None) -> None:
        self._key, self._settings = key, settings or PrivacySettings()
        self._keys = {key_words(name) for name in self._settings.keys}
        try:
            self._patterns = [re.compile(pattern) for pattern in self._settings.patterns]
        except re.error as error:
            raise InputError(f"`{error.pattern!s}` in `privacy.patterns` is no regular expression: {error}.") from None

    def redact_by_rule(self, value: Any, context: Any = None) -> Any:
        """Needs no model, and so misses names in free text. What `context` shows to be personal is removed too."""
        return Walker(self._learn([context, value], None).replace, self._keys).walk(value)

    def mask(self, value: Any, text: str) -> Any:
        """The value without a text that a person has pointed out, in any case."""
        pattern, stand_ins = re.compile(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])", re.IGNORECASE), StandIns(self._key)
        kind: Kind = "number" if re.search(r"\d{3}", text) else "name"
        return Walker(lambda old, _: pattern.sub(lambda found: stand_ins.of(found[0], kind), old), ()).walk(value)

    def keyed_hash(self, value: Any) -> str:
        """Stands for a value without letting it be guessed."""
        return hmac.new(self._key, as_text(value).encode(), "sha256").hexdigest()[:32]

    def redact(self, value: Any) -> Any:
        return self.redact_all([value])[0]

    def redact_all(self, values: Sequence[Any]) -> list[Any]:
        """Each value is a document of its own. Raises SetupError if the model cannot be loaded."""
        clean, unsettled = list(values), list(range(len(values)))
        for _ in range(MAX_PASSES):  # With one value gone, the model may see another that stood beside it.
            if not unsettled:
                break
            again = dict(zip(unsettled, self._pass([clean[place] for place in unsettled]), strict=True))
            unsettled = [place for place, value in again.items() if value != clean[place]]
            clean = [again.get(place, value) for place, value in enumerate(clean)]
        return clean

    def _pass(self, values: list[Any]) -> list[Any]:
        texts: set[str] = set()

        def collect(text: str, kind: Kind | None) -> str:
            if _is_prose(text, kind):
                texts.add(text)
            return text

        Walker(collect, self._keys).walk(values)
        self._entities.prepare(texts)
        return [Walker(self._learn(value, self._entities).replace, self._keys).walk(value) for value in values]

    @cached_property
    def _entities(self) -> "Entities":
        from gatewright.privacy.entities import Entities
        from gatewright.privacy.name_model import load_model

        return Entities(load_model(self._settings.model))

    def _learn(self, value: Any, entities: "Entities | None") -> Matches:
        found = Matches(StandIns(self._key), self._settings.keep)
        bare: list[tuple[TextLocation, TextMatch]] = []
        before = ""

        def visit(text: str, kind: Kind | None) -> str:
            nonlocal before
            is_said = kind == "said"
            asked = asked_for(before) if is_said and before else None
            found.add((text, kind), self._spans(plain_spacing(text), None if is_said else kind, asked))
            if entities and _is_prose(text, kind):
                found.add((text, kind), entities.find(text))
            if is_said and (asked or not before.endswith("?")):
                bare.extend(((text, kind), span) for span in find_bare_numbers(plain_spacing(text)))
            before = "" if is_said else text if " " in text else before
            return text

        walker = Walker(visit, self._keys)
        walker.walk(value)
        for place, span in bare:
            if place[0][span.start : span.end] not in walker.business:
                found.add(place, [span])
        return found

    def _spans(self, text: str, kind: Kind | None, asked: Kind | None) -> Iterator[TextMatch]:
        patterns = list(find_patterns(text, asked))
        is_other = kind in ("name", "handle", "address") and any(s.end - s.start == len(text) for s in patterns)
        if kind and text.strip() and not is_other and re.search(FITS.get(kind, ""), text):
            yield TextMatch(len(text) - len(text.lstrip()), len(text.rstrip()), kind)
        yield from patterns
        yield from find_people(text, asked)
        for pattern in self._patterns:
            for match in pattern.finditer(text):
                yield TextMatch(*match.span(), "number" if re.search(r"\d{4}", match[0]) else "secret")


def _is_prose(text: str, kind: Kind | None) -> bool:
    return kind == "said" or (kind is None and not text.islower()) or " " in plain_spacing(text)
