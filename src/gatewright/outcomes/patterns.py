"""Regular expressions that cost nothing until they are used."""

import re
from functools import cached_property


class Pattern:
    """A regular expression that is compiled on first use, so that a contract without claims pays nothing for it."""

    def __init__(self, source: str) -> None:
        self.source = source

    @cached_property
    def regex(self) -> re.Pattern[str]:
        return re.compile(self.source)

    def __call__(self, text: str) -> bool:
        return self.regex.search(text) is not None


def any_word(*alternatives: str) -> Pattern:
    """Return a pattern that finds any of the alternatives as whole words."""
    return Pattern(rf"\b(?:{'|'.join(filter(None, alternatives))})\b")
