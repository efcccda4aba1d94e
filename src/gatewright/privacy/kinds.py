"""The kinds of personal data, and the keys that give each away."""

import functools
import re
from typing import Literal, NamedTuple

Kind = Literal["name", "handle", "address", "email", "phone", "card", "iban", "number", "ip", "birth", "secret", "said"]
"""A `handle` is a user id, of which only the words are removed. A `number` is a national id, account or postcode.
`said` is no kind of data: it marks what a user typed, which may be a bare answer.
"""


class TextMatch(NamedTuple):
    start: int
    end: int
    kind: Kind


PEOPLE = (
    "customer|user|client|passenger|guest|patient|contact|recipient|sender|holder|cardholder|member|employee|"
    "buyer|owner|traveller|traveler|beneficiary|payee|payer|person|caller|author|applicant|driver|spouse"
)
KEYS: dict[Kind, str] = {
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


LOOKALIKES = str.maketrans("\u00a0\u2007\u2009\u202f\u2010\u2011\u2012\u2013\uff20", "    ----@")


def plain_spacing(text: str) -> str:
    """With plain spaces and hyphens for those that word processors put in. Every character keeps its place."""
    return text if text.isascii() else text.translate(LOOKALIKES)


def key_words(key: str) -> str:
    """`billingAddress1` and `billing_address1` as `billing address1`."""
    return " ".join(re.findall(r"[a-z0-9]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", key).lower()))


@functools.lru_cache(maxsize=4096)
def kind_of_key(key: str) -> Kind | None:
    """What a key's last words say that its value is."""
    words = key_words(key)
    if words.endswith(("username", "user name")):
        return "handle"
    return next((kind for kind, pattern in KEYS.items() if re.search(rf"\b(?:{pattern})$", words)), None)


@functools.lru_cache(maxsize=4096)
def is_business_key(key: str) -> bool:
    """Whether a bare number under the key is an id or an amount, whatever it looks like."""
    return re.search(rf"\b(?:{BUSINESS})s?\b|\b(?:ids?|at|time)$", key_words(key)) is not None


@functools.lru_cache(maxsize=4096)
def is_person_key(key: str) -> bool:
    return re.search(rf"\b(?:{PEOPLE})s?$", key_words(key)) is not None
