"""Finds structured identifiers and secrets in text, by their shape, their checksum or the words before them."""

import ipaddress
import re
from collections.abc import Iterator

from stdnum import luhn
from stdnum.iso7064 import mod_97_10

from gatewright.privacy.kinds import BUSINESS, Kind, TextMatch, kind_of_key

MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*\.?"
DAY = r"\d{1,2}(?:st|nd|rd|th)?"
DATE = rf"\d{{1,4}}[-/. ]\d{{1,2}}[-/. ]\d{{2,4}}|{MONTH} {DAY},? \d{{4}}|{DAY}[ -](?:of )?{MONTH},?[ -]\d{{4}}"
BEFORE_CUE = 48
MONEY = r"refund|dollar|euro|pound|rupee|usd|eur|gbp|rs|pay|paid|charged?|cost|spent|transfer(?:red)?"
PREPOSITIONS = rf"\b(?:in|of|for|on|at|about|to|is|{MONTH})\b"
SHORT_WORDS = r"\b(?:ssn|social|last (?:4|four))\b"

EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%'-]{1,64}(?:@|%40)[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")
SECRET = re.compile(
    r"\b(?:(?:sk|pk|rk)[-_][\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|hf_\w{30,}|"
    r"xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)|"
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*-----)?"
)
SECRET_AFTER = re.compile(
    r"(?:\b(?:Bearer|Basic) (?=[\w.~+/-]*[\d=])(?=\S{16})|://[^\s:/@]*:(?=[^\s@/]+@)|[?&](?:sig|key|code)=(?=\S{16})|"
    r"(?i:\b(?:password|passcode|api key|token) is:? [\"']?(?=\S*[\d!#$%*_]\w|\S*\d)))([^\s@&\"',;]*[^\s@&\"',;.])"
)
LABELLED = re.compile(
    r"""\b([A-Za-z][\w-]{1,30})\\?["']?[ \t]?[:=][ \t]?(?=(?:\\?"([^"\\\n]+)|'([^'\n]+)|([^\s,;&"'{}\[\]()]+)))"""
)
BIRTH = re.compile(rf"\b(?:born|birth\w*|d\.?o\.?b)\b[^\d\n]{{0,40}}?\b({DATE})(?!\d)", re.IGNORECASE)
IBAN = re.compile(r"\b[A-Za-z]{2}\d{2}(?:[A-Za-z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)\b")
IP = re.compile(r"(?<![\w.:])(?:\d{1,3}(?:\.\d{1,3}){3}|(?:[0-9a-fA-F]{0,4}:){2,7}[0-9a-fA-F]{1,4})(?!\w|\.\d)")
NATIONAL = re.compile(r"\b(?:[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]|\d{3}\.\d{3}\.\d{3}-\d\d)\b")
DOCUMENT = re.compile(
    r"\b(?:passport|licen[cs]e|national (?:id|insurance)|tax id|id card)\b"
    r"[^\d\n.]{0,24}?\b([a-z]{0,4}-?\d[a-z\d-]{4,})",
    re.IGNORECASE,
)
NUMBER = re.compile(
    r"(?<![\w$€£#/+])(?<!\w-)(?<!\d[.,:])(?:\+ ?)?(?:\(\d{1,5}\) ?)?\d+(?:(?:[ .-]|[ .-]?\(\d{1,4}\)[ .-]?)\d+){0,18}"
    r"(?: ?(?:x|ext\.? ?)\d{1,6})?(?![\w%]|[-/:]\w|[.,]\d)"
)
NOT_A_PHONE = re.compile(
    r"(?:19|20)\d\d[-. ][01]?\d[-. ][0-3]?\d(?!\d)|[0-3]?\d[-. ][0-3]?\d[-. ](?:19|20)\d\d(?!\d)|\d+\.\d+$|"
    r"(?:19|20)\d\d[- ](?:19|20)\d\d$|\d{1,3}(?:[ .]\d{3})*[ .]000$|\d+0-\d+00$|\d{1,3}(?:\.\d{1,3}){3}$"
)
CUES: dict[Kind | None, str] = {
    None: rf"(?:{BUSINESS})s?",
    "card": r"card|visa|mastercard|amex|cc",
    "number": r"ssn|social|account|acc?t?|a/c|routing|sort code|cvv|cvc|pin|zip|post(?:al)? ?code",
    "phone": r"\w*phone|call(?:ed|ing)?|mobile|cell|fax|tel|text|sms|whatsapp|reach|contact|dial|my number",
}
CUE = re.compile("|".join(rf"\b({words})\b" for words in CUES.values()), re.IGNORECASE)
SHORT_CUE = re.compile(
    r"\b(?:ssn|social|pin|cv[vc]|zip|code|(?:account|acc?t?) (?:number|no|end\w+))\b\D{0,24}$", re.IGNORECASE
)


def find_patterns(text: str, asked: Kind | None = None) -> Iterator[TextMatch]:
    """`asked` is what the message before this one asked for."""
    if "@" in text or "%40" in text:
        yield from (TextMatch(*found.span(), "email") for found in EMAIL.finditer(text))
    if len(text) > 12:
        yield from (TextMatch(*found.span(), "secret") for found in SECRET.finditer(text))
        yield from (TextMatch(*found.span(1), "secret") for found in SECRET_AFTER.finditer(text))
    if ":" in text or "=" in text:
        yield from _labelled(text)
    if re.search(r"\d", text):
        yield from _with_digits(text, asked)


def find_bare_numbers(said: str) -> Iterator[TextMatch]:
    """Long numbers that a user gives, and short ones that are all the answer, where nothing says that they are ids."""
    if re.search(rf"\b(?:{BUSINESS}|{MONEY})s?\b|[$€£]", said, re.IGNORECASE):
        return
    words = re.findall(r"[^\W\d_]+", said.lower())
    is_bare = (len(words) <= 3 and not re.search(PREPOSITIONS, said, re.IGNORECASE)) or re.search(
        SHORT_WORDS, said.lower()
    )
    for found in NUMBER.finditer(said):
        digits = re.sub(r"\D", "", found[0])
        if (
            len(digits) >= (4 if is_bare else 9)
            and not NOT_A_PHONE.match(found[0])
            and not re.fullmatch(r"\d0+|1[5-9]\d{8}(?:\d{3})*", digits)
        ):
            yield TextMatch(*found.span(), "number")


def _labelled(text: str) -> Iterator[TextMatch]:
    """`key: value` in text that is not whole JSON, such as a log line, a connection string or a cut-off object."""
    for found in LABELLED.finditer(text):
        kind, group = kind_of_key(found[1]), found.lastindex or 0
        quoted = group < 4
        if kind and (quoted or kind == "handle" or (kind == "secret" and not found[group].istitle())):
            yield TextMatch(*found.span(group), kind)


def _with_digits(text: str, asked: Kind | None) -> Iterator[TextMatch]:
    yield from (TextMatch(*found.span(1), "birth") for found in BIRTH.finditer(text))
    if asked == "birth":
        years = r"19\d\d|20[01]\d|^\d\d?\D\d\d?\D\d\d$"
        dates = re.finditer(rf"\b(?:{DATE})\b", text, re.IGNORECASE)
        yield from (TextMatch(*found.span(), "birth") for found in dates if re.search(years, found[0]))
    yield from (TextMatch(*found.span(), "iban") for found in IBAN.finditer(text) if _is_iban(found[0]))
    yield from (TextMatch(*found.span(), "ip") for found in IP.finditer(text) if _is_ip(found))
    yield from (TextMatch(*found.span(), "number") for found in NATIONAL.finditer(text))
    yield from (TextMatch(*found.span(1), "number") for found in DOCUMENT.finditer(text))
    for found in NUMBER.finditer(text):
        if kind := _kind_of_number(found[0], text[max(0, found.start() - BEFORE_CUE) : found.start()], asked):
            yield TextMatch(*found.span(), kind)


def _is_iban(text: str) -> bool:
    compact = text.replace(" ", "").upper()
    return len(compact) >= 15 and bool(mod_97_10.is_valid(compact[4:] + compact[:4]))


def _is_ip(found: re.Match[str]) -> bool:
    try:
        address = ipaddress.ip_address(found[0])
    except ValueError:
        return False
    before = found.string[max(0, found.start() - 10) : found.start()].lower()
    return not (address.is_loopback or address.is_unspecified or "version" in before)


def _kind_of_number(number: str, before: str, asked: Kind | None) -> Kind | None:
    digits = re.sub(r"\D", "", re.split("[xe]", number)[0])
    if len(digits) < 3:
        return None
    cues = list(CUE.finditer(re.split(r"[!?\d]\s|\.\s+(?=[A-Z])", before)[-1]))
    cue = list(CUES)[(cues[-1].lastindex or 1) - 1] if cues else asked
    if number.startswith("+"):
        return "phone" if 8 <= len(digits) <= 15 and not NOT_A_PHONE.match(number[1:]) else None
    if cues and cue is None and len(before) - before.rfind(cues[-1][0]) < 24:
        return None
    if _is_card(number, digits, cue):
        return "card"
    if re.fullmatch(r"\d{3}[- ]\d\d[- ]\d{4}", number):
        return "number"
    if NOT_A_PHONE.match(number):
        return None
    if cue in ("number", "card", "phone") and len(digits) >= (8 if cue == "card" else 6):
        return cue
    if cue == "number" and (SHORT_CUE.search(before) or not cues):
        return "number"
    return "phone" if _is_phone(number, digits) else None


def _is_card(number: str, digits: str, cue: Kind | None) -> bool:
    if not 12 <= len(digits) <= 19:
        return False
    if cue == "card" or re.fullmatch(r"\d{4}([ -])\d{4}\1\d{4}\1\d{4}", number):
        return True
    is_time = len(digits) in (13, 16, 19) and digits.startswith("1")
    return not is_time and "." not in number and bool(luhn.is_valid(digits))


def _is_phone(number: str, digits: str) -> bool:
    """Digits in groups, as phone numbers are written. A bare run of digits needs a cue."""
    groups = re.findall(r"\d+", number)
    if not 7 <= len(digits) <= 15 or len(groups) < 2 or sum(len(group) == 1 for group in groups) > 2:
        return False
    return len(groups) > 2 or number.startswith(("0", "(")) or (len(groups[0]), len(groups[1])) == (3, 4)
