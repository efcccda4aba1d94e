"""Collects what is personal in one document, and replaces it in every text of that document."""

import re
from collections.abc import Iterable, Iterator
from itertools import permutations

from gatewright.privacy.kinds import Kind, TextMatch, plain_spacing
from gatewright.privacy.people import AMBIGUOUS, LETTERS, NOT_IN_HANDLES, ORDINARY
from gatewright.privacy.standins import StandIns, is_stand_in

MIN_REPEAT_LENGTH = 5
"""A shorter value, such as a PIN, is removed only where it was found: elsewhere it may be an amount."""
MAX_NAMES_TO_JOIN = 40

TextLocation = tuple[str, Kind | None]
"""A text of the document, with the kind that its key gives it."""


class Matches:
    """The personal data of one document. Names are held word by word, and all other values whole."""

    def __init__(self, stand_ins: StandIns, keep: list[str]) -> None:
        """`keep` lists the values that are never removed."""
        self._stand_ins = stand_ins
        self._keep = keep
        self._by_location: dict[TextLocation, list[TextMatch]] = {}
        self._values: dict[str, Kind] = {}
        """The values that are removed wherever else they appear."""
        self._names: dict[str, set[str]] = {}
        """Each name in lower case, with the forms in which it was seen."""
        self._joined_names: dict[str, tuple[str, str]] | None = None

    def add(self, location: TextLocation, matches: Iterable[TextMatch]) -> None:
        text, _ = location
        for match in matches:
            value = text[match.start : match.end]
            if not value or self._is_kept(text, match):
                continue
            if match.kind in ("name", "handle"):
                self._add_name(value, match.kind)
                continue
            self._by_location.setdefault(location, []).append(match)
            if len(value) >= MIN_REPEAT_LENGTH and value.lower() not in ORDINARY:
                self._values.setdefault(plain_spacing(value), match.kind)

    def replace(self, text: str, kind: Kind | None) -> str:
        """Return the text with stand-ins. Matches that overlap give one stand-in, that of the first and longest."""
        matches = [*self._by_location.get((text, kind), ()), *self._repeats(plain_spacing(text))]
        parts = []
        position = 0
        for match in sorted(matches, key=lambda match: (match.start, -match.end)):
            if match.start >= position:
                value = text[match.start : match.end]
                stand_in = value if is_stand_in(value, match.kind) else self._stand_ins.of(value, match.kind)
                parts += [self._replace_names(text[position : match.start]), stand_in]
            position = max(position, match.end)
        return "".join([*parts, self._replace_names(text[position:])])

    def _is_kept(self, text: str, match: TextMatch) -> bool:
        """Say whether a match lies within a value that the settings keep."""
        return any(
            kept.start() <= match.start and match.end <= kept.end()
            for value in self._keep
            for kept in re.finditer(re.escape(value), text, re.IGNORECASE)
        )

    def _add_name(self, value: str, kind: Kind) -> None:
        for word in _words_of_name(value, kind):
            if (len(word) > 1 or not word.isascii()) and not is_stand_in(word, "name"):
                self._names.setdefault(word.lower(), set()).add(word)

    def _repeats(self, text: str) -> Iterator[TextMatch]:
        """Find the values that were seen elsewhere, in any letter case. A long number may have other separators."""
        if len(text) < MIN_REPEAT_LENGTH or not self._values:
            return
        lower = text.lower()
        text_digits = re.sub(r"\D", "", text)
        for value, kind in self._values.items():
            digits = re.sub(r"^\+\d{1,3}\b|\D", "", value) if kind in ("phone", "card", "number") else ""
            if len(digits) >= 7 and digits in text_digits:
                pattern = r"[ .()-]{0,2}".join(digits)
                if "(" in text:
                    pattern = rf"\(?{pattern}"
            elif value.lower() in lower:
                pattern = re.escape(value)
            else:
                continue
            for match in re.finditer(rf"(?<![^\W_])(?<![$€£]){pattern}(?![^\W_])", text, re.IGNORECASE):
                yield TextMatch(*match.span(), kind)

    def _replace_names(self, text: str) -> str:
        lower = text.lower()
        return LETTERS.sub(self._replace_word, text) if any(name in lower for name in self._names) else text

    def _replace_word(self, match: re.Match[str]) -> str:
        word = match[0]
        lower = word.lower()
        if lower in self._names:
            return self._stand_ins.of(word, "name") if self._is_name_here(match) else word
        if self._joined_names is None:
            self._joined_names = _joined(list(self._names)[:MAX_NAMES_TO_JOIN])
        if lower in self._joined_names:
            return "".join(self._stand_ins.of(name, "name") for name in self._joined_names[lower])
        return word

    def _is_name_here(self, match: re.Match[str]) -> bool:
        """Say whether a known name is used as one. `MIA` is an airport and `will` a verb, unless beside a name."""
        word, text = match[0], match.string
        if self._keep and self._is_kept(text, TextMatch(*match.span(), "name")):
            return False
        is_code = word.isupper() and len(word) <= 3
        is_everyday = word.lower() in ORDINARY or (word.islower() and word in AMBIGUOUS)
        if not (is_code or is_everyday):
            return True
        was_seen_in_this_form = word in self._names[word.lower()]
        if was_seen_in_this_form and (is_code or word == text.strip()):
            return True
        before = re.search(r"([^\W\d_]+)[ ._-]$", text[max(0, match.start() - 30) : match.start()])
        after = re.match(r"[ ._-]([^\W\d_]+)", text[match.end() : match.end() + 30])
        return any(neighbour and neighbour[1].lower() in self._names for neighbour in (before, after))


def _words_of_name(value: str, kind: Kind) -> list[str]:
    """Return the words of a name or a user id that may identify a person."""
    words = LETTERS.findall(value)
    if kind == "handle":
        is_random_id = re.search(r"\d[^\W\d_]|^[A-Z]{1,4}[-\d]", value)  # Its letters are strewn among digits.
        return [] if is_random_id else [word for word in words if word.lower() not in NOT_IN_HANDLES]
    if len(words) == 1 and words[0].istitle():  # Alone and with a capital, even an ordinary word is the name.
        return words
    return [word for word in words if word.lower() not in ORDINARY]


def _joined(names: list[str]) -> dict[str, tuple[str, str]]:
    """Map each way of joining two names into one word, as in `miali` or `jsmith`, to those two names."""
    pairs = list(permutations(names, 2))
    with_initial = {first[0] + last: (first, last) for first, last in pairs if len(last) > 4}
    return with_initial | {first + last: (first, last) for first, last in pairs}
