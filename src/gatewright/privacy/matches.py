"""What is personal in one document, and its removal from every text of that document."""

import re
from collections.abc import Iterable, Iterator
from itertools import permutations

from gatewright.privacy.kinds import Kind, TextMatch, plain_spacing
from gatewright.privacy.people import AMBIGUOUS, LETTERS, NOT_IN_HANDLES, ORDINARY
from gatewright.privacy.standins import StandIns, is_stand_in

SHORTEST_SPREAD = 5
"""A shorter value, such as a PIN, is removed only where it was found: elsewhere it may be an amount."""

TextLocation = tuple[str, Kind | None]


class Matches:
    """What is personal in one document: names, word by word, and all other values whole."""

    def __init__(self, stand_ins: StandIns, keep: list[str]) -> None:
        self.stand_ins, self.keep = stand_ins, keep
        self.spans: dict[TextLocation, list[TextMatch]] = {}
        self.values: dict[str, Kind] = {}
        self.names: dict[str, set[str]] = {}
        """Each name in lower case, with the forms in which it was seen."""
        self._joined: dict[str, tuple[str, str]] | None = None

    def add(self, place: TextLocation, spans: Iterable[TextMatch]) -> None:
        text = place[0]
        for span in spans:
            value = text[span.start : span.end]
            if not value or self._is_kept(text, span):
                continue
            if span.kind in ("name", "handle"):
                self._add_name(value, span.kind)
                continue
            self.spans.setdefault(place, []).append(span)
            if len(value) >= SHORTEST_SPREAD and value.lower() not in ORDINARY:
                self.values.setdefault(plain_spacing(value), span.kind)

    def replace(self, text: str, kind: Kind | None) -> str:
        spans = [*self.spans.get((text, kind), ()), *self._repeats(plain_spacing(text))]
        parts, done = [], 0
        for span in sorted(spans, key=lambda span: (span.start, -span.end)):
            if span.start >= done:
                value = text[span.start : span.end]
                made = value if is_stand_in(value, span.kind) else self.stand_ins.of(value, span.kind)
                parts += [self._replace_names(text[done : span.start]), made]
            done = max(done, span.end)
        return "".join([*parts, self._replace_names(text[done:])])

    def _is_kept(self, text: str, span: TextMatch) -> bool:
        kept = (found for value in self.keep for found in re.finditer(re.escape(value), text, re.IGNORECASE))
        return any(found.start() <= span.start and span.end <= found.end() for found in kept)

    def _add_name(self, value: str, kind: Kind) -> None:
        words = LETTERS.findall(value)
        if kind == "handle":  # Letters strewn among digits are a random id.
            words = [] if re.search(r"\d[^\W\d_]|^[A-Z]{1,4}[-\d]", value) else words
        for word in words:
            skipped = NOT_IN_HANDLES if kind == "handle" else () if word.istitle() and len(words) == 1 else ORDINARY
            if (len(word) > 1 or not word.isascii()) and word.lower() not in skipped and not is_stand_in(word, "name"):
                self.names.setdefault(word.lower(), set()).add(word)

    def _repeats(self, text: str) -> Iterator[TextMatch]:
        """Values that were found elsewhere, in any case; a long number also with other separators."""
        if len(text) < SHORTEST_SPREAD or not self.values:
            return
        lower, digits = text.lower(), re.sub(r"\D", "", text)
        for value, kind in self.values.items():
            own = re.sub(r"^\+\d{1,3}\b|\D", "", value) if kind in ("phone", "card", "number") else ""
            if len(own) >= 7 and own in digits:
                pattern = r"\(?" * ("(" in text) + r"[ .()-]{0,2}".join(own)
            elif value.lower() in lower:
                pattern = re.escape(value)
            else:
                continue
            for found in re.finditer(rf"(?<![^\W_])(?<![$€£]){pattern}(?![^\W_])", text, re.IGNORECASE):
                yield TextMatch(*found.span(), kind)

    def _replace_names(self, text: str) -> str:
        lower = text.lower()
        return LETTERS.sub(self._replace_word, text) if any(name in lower for name in self.names) else text

    def _replace_word(self, found: re.Match[str]) -> str:
        word = found[0]
        lower = word.lower()
        if lower in self.names:
            return self.stand_ins.of(word, "name") if self._is_name_here(found) else word
        if self._joined is None:  # As in `miali3668` or `jsmith`.
            pairs = list(permutations(list(self.names)[:40], 2))
            self._joined = {a[0] + b: (a, b) for a, b in pairs if len(b) > 4} | {a + b: (a, b) for a, b in pairs}
        if lower in self._joined:
            return "".join(self.stand_ins.of(name, "name") for name in self._joined[lower])
        return word

    def _is_name_here(self, found: re.Match[str]) -> bool:
        """`MIA` is an airport and `will` a verb, unless another name stands beside them."""
        word, text = found[0], found.string
        if self.keep and self._is_kept(text, TextMatch(*found.span(), "name")):
            return False
        is_code = word.isupper() and len(word) <= 3
        is_everyday = word.lower() in ORDINARY or (word.islower() and word in AMBIGUOUS)
        if not (is_code or is_everyday) or (word in self.names[word.lower()] and (is_code or word == text.strip())):
            return True
        before = re.search(r"([^\W\d_]+)[ ._-]$", text[max(0, found.start() - 30) : found.start()])
        after = re.match(r"[ ._-]([^\W\d_]+)", text[found.end() : found.end() + 30])
        return any(side and side[1].lower() in self.names for side in (before, after))
