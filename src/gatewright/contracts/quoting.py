"""Values as a decision record may show them: redacted by rule, and without free text, which needs a model."""

import re
from collections.abc import Callable
from http import HTTPStatus
from typing import Any

import msgspec

from gatewright.errors import WITHHELD
from gatewright.privacy import Redactor
from gatewright.privacy.people import ORDINARY
from gatewright.privacy.standins import is_stand_in
from gatewright.runs import Run

LONGEST = 200
FREE_TEXT = re.compile(
    r"\S\s+\S+\s+\S+\s+\S+\s+\S|\s.{40}|.{40}\s|[^\W\d_a-z][^\W\d_]+,?\s+[^\W\d_a-z]|[^\x00-\u024f]{2}", re.DOTALL
)
"""Five words, a long phrase, two capitalised words in a row, or words in a script that has no capitals."""
CAPITALS = re.compile(r"\b[A-ZÀ-Þ][a-zß-ÿ]+(?: [A-ZÀ-Þ][a-zß-ÿ]+)+\b")
"""Perhaps a person's name, which only the model could tell."""
TECHNICAL = ORDINARY | {word.lower() for status in HTTPStatus for word in status.phrase.split()} | {"foundry", "azure"}
ERROR_TYPE = re.compile(r"[\w.]*(?:Error|Exception|Timeout)\b")


class Quoter:
    def __init__(self, redactor: Callable[[], Redactor], quoting: bool) -> None:
        self._redactor, self._quoting = redactor, quoting

    def value(self, value: Any, run: Run, key: str = "value") -> str:
        """The value as short JSON. Its key can tell the redactor what it is."""
        if not self._quoting:
            return WITHHELD
        if value is not None and not isinstance(value, bool):
            (value,) = self._redact({key: _without_free_text(value)}, run, _has_text(value)).values()
        return _shorten(msgspec.json.encode(value).decode())

    def text(self, text: str, run: Run) -> str:
        """A message that a program wrote, and that may quote the run."""
        return _shorten(CAPITALS.sub(_unless_technical, self._redact(text, run, True))) if self._quoting else WITHHELD

    def keyed_hash(self, value: Any) -> str:
        return self._redactor().keyed_hash(value)

    def error(self, run: Run) -> str | None:
        """The run's error. Of a long one from a file, only the type is shown."""
        if run.error is None:
            return None
        if run.source and not run.unreadable and FREE_TEXT.search(run.error):
            kind = ERROR_TYPE.search(run.error)
            return f"{kind[0]}: {WITHHELD}" if kind else WITHHELD
        return self.text(run.error, run)

    def _redact(self, value: Any, run: Run, learn: bool) -> Any:
        context = msgspec.to_builtins([run.history, run.messages]) if learn else None
        return self._redactor().redact_by_rule(value, context)


def _unless_technical(found: re.Match[str]) -> str:
    others = [word for word in found[0].lower().split() if word not in TECHNICAL and not is_stand_in(word, "name")]
    return WITHHELD if len(others) > 1 else found[0]


def _without_free_text(value: Any) -> Any:
    if isinstance(value, dict):
        return {_without_free_text(key): _without_free_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_free_text(item) for item in value]
    return WITHHELD if isinstance(value, str) and FREE_TEXT.search(value) else value


def _has_text(value: Any) -> bool:
    return isinstance(value, str | dict) or (isinstance(value, list) and any(map(_has_text, value)))


def _shorten(text: str) -> str:
    return text if len(text) <= LONGEST else text[: LONGEST - 1] + "…"
