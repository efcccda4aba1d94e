"""Stand-ins: of the same shape as the value, plainly fake, and derived from a key so that they cannot be guessed back.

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
KEPT_PREFIX: dict[Kind, str] = {"phone": r"\+ ?(?:\d{1,3}\b|1)", "iban": r"[A-Za-z]{2}"}
FORMS: dict[Kind, str] = {
    "email": rf"{WORD}@example\.invalid",
    "address": rf"(?:{MARK} )?{WORD}(?: street)?",
    "ip": r"203\.0\.113\.\d+|2001:db8::[\da-f]+",
    "birth": r".*\b18\d\d\b.*",
}
NUMERIC = ("phone", "card", "iban", "number")


def is_stand_in(value: str, kind: Kind) -> bool:
    if kind in NUMERIC and (digits := _digits(value, kind)):
        return digits == _marked(digits[len(MARK) : -2] if len(digits) > 6 else digits[-2:], len(digits))
    return re.fullmatch(f"{WORD}|{FORMS.get(kind, WORD)}", value, re.IGNORECASE) is not None


class StandIns:
    """The stand-ins of one document. Two values never share one."""

    def __init__(self, key: bytes) -> None:
        self._key = key
        self._owners: dict[str, str] = {}

    def of(self, value: str, kind: Kind) -> str:
        identity = _identity(value, kind)
        for attempt in range(50):
            seed = int.from_bytes(hmac.digest(self._key, f"{attempt} {identity}".encode(errors="replace"), "sha256"))
            made = _make(value, kind, seed)
            if self._owners.setdefault(_identity(made, kind), identity) == identity:
                break
        return made


def _identity(value: str, kind: Kind) -> str:
    """What is the same however the value is written."""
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
    return word if kind == "secret" or value.islower() else word.upper() if value.isupper() else word.title()


def _word(seed: int) -> str:
    word = "anon"
    for letters in (CONSONANTS, VOWELS) * 3:
        seed, index = divmod(seed, len(letters))
        word += letters[index]
    return word


def _split(value: str, kind: Kind) -> tuple[str, str]:
    """A country code, which is kept, and the rest."""
    prefix = re.match(KEPT_PREFIX.get(kind, ""), value)
    return (prefix[0], value[prefix.end() :]) if prefix else ("", value)


def _digits(value: str, kind: Kind) -> str:
    digits = re.sub(r"\D", "", _split(value, kind)[1])
    return digits if len(digits) >= 3 else ""


def _marked(body: str, length: int) -> str:
    """The mark and the body. A long number ends in two check digits, so that a real 999… is seldom taken for one."""
    if length <= 6:
        return body[-2:].rjust(length, MARK[0])
    digits = MARK + body[: length - len(MARK) - 2]
    digits += str(zlib.crc32(digits.encode()) % 10)
    return digits + str(luhn.calc_check_digit(digits))


def _number(value: str, kind: Kind, seed: int) -> str:
    prefix, rest = _split(value, kind)
    length = len(_digits(value, kind))
    digits = iter(_marked((str(seed)[1:] * length)[:length], length))
    rest = rest if kind == "phone" else re.sub(r"[^\W\d_]", "X", rest)
    return prefix + re.sub(r"\d", lambda _: next(digits), rest)


def _date(value: str, seed: int) -> str:
    """The day equals the month, so that the date is the same in every order of writing it."""
    year, month = 1800 + seed % 100, seed // 100 % 12 + 1
    if not re.search(r"\b\d{4}(?!\d)", value):
        return f"{year}-{month:02}-{month:02}"

    def part(found: re.Match[str]) -> str:
        return calendar.month_name[month] if found[1] else str(year) if found[2] else f"{month:02}"

    return re.sub(rf"({MONTH})|(\d{{4}})|\d\d?(?:st|nd|rd|th)?", part, value, flags=re.IGNORECASE)
