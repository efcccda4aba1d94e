"""Secrets come from the environment. Those that were read are remembered, so that they can be kept out of output."""

import os
import re

from gatewright.errors import SetupError

REFERENCE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
MASK = "[secret]"
MIN_SECRET_LENGTH = 8  # Local servers take placeholders such as "EMPTY" or "ollama", which are ordinary words.

_secrets: set[str] = set()


def variable(name: str) -> str:
    """Return the value of an environment variable that must be set."""
    if value := os.environ.get(name, "").strip():
        return value
    raise SetupError(f"The environment variable {name} is empty or not set. Set it, in CI from a secret.")


def expand(text: str, *, secret: bool = True) -> str:
    """Replace each `${NAME}` with that environment variable, which is remembered as a secret by default."""

    def value_of(reference: re.Match[str]) -> str:
        value = variable(reference[1])
        return remember(value) if secret else value

    return REFERENCE.sub(value_of, text)


def remember(secret: str) -> str:
    """Note a secret for `scrub`, and return it."""
    if len(secret) >= MIN_SECRET_LENGTH:
        _secrets.add(secret)
    return secret


def scrub(text: str) -> str:
    """Mask every remembered secret in the text."""
    for secret in sorted(_secrets, key=len, reverse=True):
        text = text.replace(secret, MASK)
    return text
