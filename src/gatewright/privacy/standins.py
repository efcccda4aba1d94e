"""A stand-in has the shape of the value that it replaces, is plainly fake, and cannot be guessed back without the key.

Words become `Anon…`, numbers start with 999, birth dates fall in the 1800s, and addresses lie in reserved ranges.
"""

import calendar
import hmac
import re
import zlib

from stdnum import luhn

from gatewright.privacy.kinds import Kind
from gatewright.privacy.patterns import MONTH, MONTHS

CONSONANTS, VOWELS = "bdfgklmnprstvz", "aeiou"
WORD = rf"anon(?:[{CONSONANTS}][{VOWELS}]){{3}}"
MARK = "999"
"""The digits with which a number's stand-in starts."""
MAX_SHORT_DIGITS = 6
"""A number of up to this many digits has no room for check digits."""
MAX_ATTEMPTS = 50
COUNTRY_CODE: dict[Kind, str] = {"phone": r"\+ ?(?:\d{1,3}\b|1)", "iban": r"[A-Za-z]{2}"}
FORMS: dict[Kind, str] = {
    "email": rf"{WORD}@example\.invalid",
    "address": rf"(?:{MARK} )?{WORD}(?: street)?",
    "ip": r"203\.0\.113\.\d+|2001:db8::[\da-f]+",
    "birth": r".*\b18\d\d\b.*",
}
"""The patterns of the stand-ins that are neither a number nor one word."""
NUMERIC = ("phone", "card", "iban", "number")


def is_stand_in(value: str, kind: Kind) -> bool:
    if kind in NUMERIC and (digits := _digits(value, kind)):
        body = digits[len(MARK) : -2] if len(digits) > MAX_SHORT_DIGITS else digits[-2:]
        return digits == _marked(body, len(digits))
    return re.fullmatch(f"{WORD}|{FORMS.get(kind, WORD)}", value, re.IGNORECASE) is not None


class StandIns:
    """The stand-ins of one document. Two values never share one."""

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._owners: dict[str, str] = {}
        """The identity of each stand-in that is in use, with that of the value that it replaces."""

    def of(self, value: str, kind: Kind) -> str:
        """Return a value's stand-in. If another value has that one already, the next is derived."""
        identity = _identity(value, kind)
        for attempt in range(MAX_ATTEMPTS):
            seed = int.from_bytes(hmac.digest(self._key, f"{attempt} {identity}".encode(errors="replace"), "sha256"))
            stand_in = _make(value, kind, seed)
            if self._owners.setdefault(_identity(stand_in, kind), identity) == identity:
                break
        return stand_in


def _identity(value: str, kind: Kind) -> str:
    """Reduce a value to what is the same however it is written."""
    if kind in NUMERIC and (digits := _digits(value, kind)):
        return digits + re.sub(r"[\W\d]", "", value).lower()
    if kind == "birth":
        months = [MONTHS.index(name[:3]) + 1 for name in re.findall(MONTH, value.lower())]
        return str(sorted([*months, *map(int, re.findall(r"\d{1,8}", value))]))
    return value if kind == "secret" else " ".join(value.casefold().split())


def _make(value: str, kind: Kind, seed: int) -> str:
    word = _word(seed)
    if kind in NUMERIC and _digits(value, kind):
        return _number(value, kind, seed)
    if kind == "birth" and re.search(r"\d", value):
        return _date(value, seed)
    if kind == "ip":
        return f"2001:db8::{seed % 0xFFFF:x}" if ":" in value else f"203.0.113.{seed % 254 + 1}"
    if kind == "email":
        return f"{word}@example.invalid"
    if kind == "address":
        return f"{MARK} {word.title()} Street" if " " in value else word.title()
    if kind == "secret" or value.islower():
        return word
    return word.upper() if value.isupper() else word.title()


def _word(seed: int) -> str:
    word = "anon"
    for letters in (CONSONANTS, VOWELS) * 3:
        seed, index = divmod(seed, len(letters))
        word += letters[index]
    return word


def _split_country_code(value: str, kind: Kind) -> tuple[str, str]:
    """Split a number into its country code, which is kept, and the rest."""
    prefix = re.match(COUNTRY_CODE.get(kind, ""), value)
    return (prefix[0], value[prefix.end() :]) if prefix else ("", value)


def _digits(value: str, kind: Kind) -> str:
    """Return the digits after the country code, or none if there are too few to make a number."""
    digits = re.sub(r"\D", "", _split_country_code(value, kind)[1])
    return digits if len(digits) >= 3 else ""


def _marked(body: str, length: int) -> str:
    """Put the mark before the body. A long number ends in two check digits, so that a real 999… seldom looks fake."""
    if length <= MAX_SHORT_DIGITS:
        return body[-2:].rjust(length, MARK[0])
    digits = MARK + body[: length - len(MARK) - 2]
    digits += str(zlib.crc32(digits.encode()) % 10)
    return digits + str(luhn.calc_check_digit(digits))


def _number(value: str, kind: Kind, seed: int) -> str:
    """Replace a number's digits and keep its separators. Its letters become X, but for a phone's "ext"."""
    prefix, rest = _split_country_code(value, kind)
    length = len(_digits(value, kind))
    body = (str(seed)[1:] * length)[:length]
    digits = iter(_marked(body, length))
    if kind != "phone":
        rest = re.sub(r"[^\W\d_]", "X", rest)
    return prefix + re.sub(r"\d", lambda _: next(digits), rest)


def _date(value: str, seed: int) -> str:
    """Make a date in the value's format. Its day equals its month, so that it reads the same in either order."""
    year = 1800 + seed % 100
    month = seed // 100 % 12 + 1
    if not re.search(r"\b\d{4}(?!\d)", value):
        return f"{year}-{month:02}-{month:02}"

    def replace_part(match: re.Match[str]) -> str:
        if match["month_name"]:
            return calendar.month_name[month]
        return str(year) if match["year"] else f"{month:02}"

    parts = rf"(?P<month_name>{MONTH})|(?P<year>\d{{4}})|\d\d?(?:st|nd|rd|th)?"
    return re.sub(parts, replace_part, value, flags=re.IGNORECASE)
