"""Secrets come from the environment. Those that were read are remembered, so that they can be kept out of output."""

import os
import re

from gatewright.errors import SetupError

REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
MASK = "[secret]"
SHORTEST = 8  # Local servers take placeholders such as "EMPTY" or "ollama", which are also ordinary words.

_known: set[str] = set()


def variable(name: str) -> str:
    """The value of an environment variable that must be set."""
    if value := os.environ.get(name, "").strip():
        return value
    raise SetupError(f"The environment variable {name} is empty or not set. Set it, in CI from a secret.")


def expand(text: str, *, secret: bool = True) -> str:
    """The text with each `${NAME}` replaced by that environment variable."""
    return REFERENCE.sub(lambda found: remember(variable(found[1])) if secret else variable(found[1]), text)


def remember(secret: str) -> str:
    if len(secret) >= SHORTEST:
        _known.add(secret)
    return secret


def scrub(text: str) -> str:
    """The text without any secret that was read."""
    for secret in sorted(_known, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text
