"""Values as a decision record may show them: redacted by rule, and without free text, which needs a model."""

import re
from collections.abc import Callable
from http import HTTPStatus

import msgspec

from gatewright.contracts.odd_values import encodable
from gatewright.errors import WITHHELD
from gatewright.privacy import Redactor
from gatewright.privacy.people import ORDINARY
from gatewright.privacy.standins import is_stand_in
from gatewright.runs import Json, Run

MAX_LENGTH = 200
FREE_TEXT = re.compile(
    r"\S\s+\S+\s+\S+\s+\S+\s+\S|\s.{40}|.{40}\s|[^\W\d_a-z][^\W\d_]+,?\s+[^\W\d_a-z]|[^\x00-\u024f]{2}", re.DOTALL
)
"""Signs of free text: five words, a long phrase, two capitalised words in a row, or a script without capitals."""
POSSIBLE_NAME = re.compile(r"\b[A-ZÀ-Þ][a-zß-ÿ]+(?: [A-ZÀ-Þ][a-zß-ÿ]+)+\b")
"""Capitalised words in a row. They may be a person's name, which only the model could tell."""
TECHNICAL = ORDINARY | {word.lower() for status in HTTPStatus for word in status.phrase.split()} | {"foundry", "azure"}
"""Words that are not taken for part of a name."""
ERROR_TYPE = re.compile(r"[\w.]*(?:Error|Exception|Timeout)\b")


class Quoter:
    """Makes values and messages from a run safe to store. If `quoting` is off, it withholds them all."""

    def __init__(self, redactor: Callable[[], Redactor], quoting: bool) -> None:
        self._redactor = redactor
        self._quoting = quoting

    def value(self, value: Json, run: Run, key: str = "value") -> str:
        """Return the value as short JSON. Its key can tell the redactor what it is."""
        if not self._quoting:
            return WITHHELD
        if value is not None and not isinstance(value, bool):
            (value,) = self._redact({key: _without_free_text(value)}, run, learn_from_run=_has_text(value)).values()
        return _shorten(msgspec.json.encode(value).decode())

    def text(self, text: str, run: Run) -> str:
        """Redact and shorten a message that a program wrote, and that may quote the run."""
        if not self._quoting:
            return WITHHELD
        redacted = self._redact(text, run, learn_from_run=True)
        return _shorten(POSSIBLE_NAME.sub(_withhold_unless_technical, redacted))

    def keyed_hash(self, value: Json) -> str:
        return self._redactor().keyed_hash(encodable(value))

    def error(self, run: Run) -> str | None:
        """Return the run's error, redacted. A long one that was read from a file shows only its type."""
        if run.error is None:
            return None
        if run.source and not run.unreadable and FREE_TEXT.search(run.error):
            error_type = ERROR_TYPE.search(run.error)
            return f"{error_type[0]}: {WITHHELD}" if error_type else WITHHELD
        return self.text(run.error, run)

    def _redact(self, value: Json, run: Run, *, learn_from_run: bool) -> Json:
        """Redact by rule. The run's messages can show that a value is personal where the value alone does not."""
        context = encodable(msgspec.to_builtins([run.history, run.messages])) if learn_from_run else None
        return self._redactor().redact_by_rule(encodable(value), context)


def _withhold_unless_technical(match: re.Match[str]) -> str:
    others = [word for word in match[0].lower().split() if word not in TECHNICAL and not is_stand_in(word, "name")]
    return WITHHELD if len(others) > 1 else match[0]


def _without_free_text(value: Json) -> Json:
    if isinstance(value, dict):
        return {_without_free_text(key): _without_free_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_free_text(item) for item in value]
    return WITHHELD if isinstance(value, str) and FREE_TEXT.search(value) else value


def _has_text(value: Json) -> bool:
    return isinstance(value, str | dict) or (isinstance(value, list) and any(map(_has_text, value)))


def _shorten(text: str) -> str:
    return text if len(text) <= MAX_LENGTH else text[: MAX_LENGTH - 1] + "…"
