"""The kinds of personal data, and the keys under which each is stored."""

import functools
import re
from typing import Literal, NamedTuple

Kind = Literal["name", "handle", "address", "email", "phone", "card", "iban", "number", "ip", "birth", "secret", "said"]
"""A `handle` is a user id, of which only the words are removed. A `number` is a national id, account or postcode.
`said` is no kind of data: it marks what a user typed, which may be a bare answer.
"""


class TextMatch(NamedTuple):
    """A stretch of a text that holds personal data."""

    start: int
    end: int
    kind: Kind


PEOPLE = (
    "customer|user|client|passenger|guest|patient|contact|recipient|sender|holder|cardholder|member|employee|"
    "buyer|owner|traveller|traveler|beneficiary|payee|payer|person|caller|author|applicant|driver|spouse"
)
KEY_PATTERNS: dict[Kind, str] = {
    "name": rf"(first|last|middle|given|family|sur|full|maiden|nick|legal|display|billing|shipping|{PEOPLE}) ?names?|"
    r"name on card|card ?holder|account holder|[fl]name",
    "handle": rf"({PEOPLE}) ?id|login|handle",
    "email": r"e ?mail( address)?",
    "ip": r"ip( addr(ess)?)?",
    "address": r"(address|addr|street)( ?line)?( ?\d)?|street name",
    "phone": r"(phone|telephone|mobile|cell|fax|tel|msisdn)( ?(number|num|no))?",
    "card": r"(card|cc) ?(number|num|no)|credit card|pan",
    "iban": r"iban",
    "number": r"ssn|social security( number)?|(national|tax|government) id|nino|cvv|cvc|pin|sort code|zip( ?code)?|"
    r"post(al)? ?code|(passport|drivers? licen[cs]e)( (number|no|id))?|(account|acct|routing|licen[cs]e) ?(number|no)",
    "birth": r"dob|date of birth|birth ?(date|day)",
    "secret": r"pass(word|wd|phrase|code)|pwd|secret( key)?|(api|access|private|account|subscription) ?key|cookie|"
    r"(access|auth|refresh|id|session|bearer|api|sas) ?token|^token|authorization|connection ?string|credentials?",
}
BUSINESS = (
    r"order|item|product|sku|invoice|tracking|reference|ref|ticket|case|booking|reservation|confirmation|"
    r"transaction|flight|serial|version|build|amount|price|total|balance|isbn|timestamp|trace|span|shipment|parcel"
)
"""Words that mark a number as a business id or an amount, which is not personal."""
LOOKALIKES = str.maketrans("\u00a0\u2007\u2009\u202f\u2010\u2011\u2012\u2013\uff20", "    ----@")


def plain_spacing(text: str) -> str:
    """Replace the spaces and hyphens of word processors with plain ones. Every character keeps its position."""
    return text if text.isascii() else text.translate(LOOKALIKES)


def key_words(key: str) -> str:
    """Split a key into lower-case words: `billingAddress1` and `billing_address1` give `billing address1`."""
    return " ".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).lower()))


@functools.lru_cache(maxsize=4096)
def kind_of_key(key: str) -> Kind | None:
    """Return the kind of personal data that a key's last words name, if any."""
    words = key_words(key)
    if words.endswith(("username", "user name")):
        return "handle"
    return next((kind for kind, pattern in KEY_PATTERNS.items() if re.search(rf"\b(?:{pattern})$", words)), None)


@functools.lru_cache(maxsize=4096)
def is_business_key(key: str) -> bool:
    """Say whether a bare number under the key is an id or an amount, whatever it looks like."""
    return re.search(rf"\b(?:{BUSINESS})s?\b|\b(?:ids?|at|time)$", key_words(key)) is not None


@functools.lru_cache(maxsize=4096)
def is_person_key(key: str) -> bool:
    """Say whether a key names a person or people, as `customer` and `passengers` do."""
    return re.search(rf"\b(?:{PEOPLE})s?$", key_words(key)) is not None
