"""The product's one redactor. It learns what is personal in a document, and then removes that everywhere in it."""

import hmac
import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from gatewright.errors import InputError, quoted
from gatewright.privacy.kinds import Kind, TextMatch, key_words, plain_spacing
from gatewright.privacy.matches import Matches, TextLocation
from gatewright.privacy.patterns import find_bare_numbers, find_patterns
from gatewright.privacy.people import asked_for, find_people
from gatewright.privacy.settings import PrivacySettings
from gatewright.privacy.standins import StandIns
from gatewright.privacy.walker import Walker
from gatewright.runs.json_values import Json, as_text

if TYPE_CHECKING:
    from gatewright.privacy.entities import EntityFinder

MAX_PASSES = 5
REQUIRED_IN_VALUE: dict[Kind, str] = {
    "email": "@",
    "ip": r"\d",
    "phone": r"\d{3}",
    "card": r"\d{4}",
    "birth": r"\d",
    "number": r"\d",
}
"""The pattern that a value must hold to be of the kind that its key names. `"email": "sent"` is no address."""


class Redactor:
    """Replaces personal data and secrets in JSON values. Under one `key`, a value always gets the same stand-in."""

    def __init__(self, key: bytes, settings: PrivacySettings | None = None) -> None:
        self._key = key
        self._settings = settings or PrivacySettings()
        self._secret_keys = {key_words(name) for name in self._settings.keys}
        self._user_patterns = [_compile(pattern) for pattern in self._settings.patterns]

    def redact(self, value: Json) -> Json:
        return self.redact_all([value])[0]

    def redact_all(self, values: Sequence[Json]) -> list[Json]:
        """Redact each value as a document of its own. Raise SetupError if the model cannot be loaded."""
        documents = list(values)
        unsettled = list(range(len(documents)))
        for _ in range(MAX_PASSES):  # With one value gone, the model may see another that stood beside it.
            if not unsettled:
                break
            redacted = dict(zip(unsettled, self._redact_once([documents[index] for index in unsettled]), strict=True))
            unsettled = [index for index, document in redacted.items() if document != documents[index]]
            documents = [redacted.get(index, document) for index, document in enumerate(documents)]
        return documents

    def redact_by_rule(self, value: Json, context: Json = None) -> Json:
        """Redact without the model, which misses names in free text. What is personal in `context` is removed too."""
        return self._replace(value, self._learn([context, value], entity_finder=None))

    def mask(self, value: Json, text: str) -> Json:
        """Replace a text that a person has pointed out, wherever the value has it and in any letter case."""
        pattern = re.compile(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])", re.IGNORECASE)
        kind: Kind = "number" if re.search(r"\d{3}", text) else "name"
        stand_ins = StandIns(self._key)

        def replace(old: str, _: Kind | None) -> str:
            return pattern.sub(lambda match: stand_ins.of(match[0], kind), old)

        return Walker(replace, secret_keys=()).walk(value)

    def keyed_hash(self, value: Json) -> str:
        """Return a hash that can stand for a value without letting it be guessed."""
        return hmac.new(self._key, as_text(value).encode(), "sha256").hexdigest()[:32]

    def _redact_once(self, documents: list[Json]) -> list[Json]:
        prose: set[str] = set()

        def collect(text: str, kind: Kind | None) -> str:
            if _is_prose(text, kind):
                prose.add(text)
            return text

        Walker(collect, self._secret_keys).walk(documents)
        self._entity_finder.prepare(prose)
        return [self._replace(document, self._learn(document, self._entity_finder)) for document in documents]

    @cached_property
    def _entity_finder(self) -> "EntityFinder":
        from gatewright.privacy.entities import EntityFinder
        from gatewright.privacy.name_model import load_model

        return EntityFinder(load_model(self._settings.model))

    def _replace(self, document: Json, matches: Matches) -> Json:
        return Walker(matches.replace, self._secret_keys).walk(document)

    def _learn(self, document: Json, entity_finder: "EntityFinder | None") -> Matches:
        """Collect what is personal in a document. What a user said is read as an answer to the message before it."""
        matches = Matches(StandIns(self._key), self._settings.keep)
        bare_numbers: list[tuple[TextLocation, TextMatch]] = []
        last_message = ""

        def visit(text: str, kind: Kind | None) -> str:
            nonlocal last_message
            location, plain = (text, kind), plain_spacing(text)
            if kind == "said":
                asked = asked_for(last_message) if last_message else None
                matches.add(location, self._find_by_rule(plain, kind=None, asked=asked))
                if asked or not last_message.endswith("?"):  # Another question may have asked for an order's number.
                    bare_numbers.extend((location, match) for match in find_bare_numbers(plain))
                last_message = ""
            else:
                matches.add(location, self._find_by_rule(plain, kind=kind, asked=None))
                if " " in text:
                    last_message = text
            if entity_finder and _is_prose(text, kind):
                matches.add(location, entity_finder.find(text))
            return text

        walker = Walker(visit, self._secret_keys)
        walker.walk(document)
        for (text, kind), match in bare_numbers:
            if text[match.start : match.end] not in walker.business_numbers:
                matches.add((text, kind), [match])
        return matches

    def _find_by_rule(self, text: str, kind: Kind | None, asked: Kind | None) -> Iterator[TextMatch]:
        """Find what is personal without the model. `kind` is what the text's key says that it is."""
        pattern_matches = list(find_patterns(text, asked))
        if kind and _is_of_kind(text, kind, pattern_matches):
            yield TextMatch(len(text) - len(text.lstrip()), len(text.rstrip()), kind)
        yield from pattern_matches
        yield from find_people(text, asked)
        for pattern in self._user_patterns:
            for match in pattern.finditer(text):
                yield TextMatch(*match.span(), "number" if re.search(r"\d{4}", match[0]) else "secret")


def _compile(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        problem = f"{quoted(pattern)} in `privacy.patterns` is no regular expression: {quoted(error)}."
        raise InputError(problem) from None


def _is_of_kind(text: str, kind: Kind, pattern_matches: list[TextMatch]) -> bool:
    """Say whether a whole text is what its key says. A `user_id` or an `address` may be an e-mail address instead."""
    if kind in ("name", "handle", "address") and any(match.end - match.start == len(text) for match in pattern_matches):
        return False
    return bool(text.strip() and re.search(REQUIRED_IN_VALUE.get(kind, ""), text))


def _is_prose(text: str, kind: Kind | None) -> bool:
    """Say whether a text is worth showing to the model. A lower-case id or a one-word field of known kind is not."""
    return kind == "said" or (kind is None and not text.islower()) or " " in plain_spacing(text)
