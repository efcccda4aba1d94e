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
CUE_REACH = 48
"""A cue, such as "phone" or "card", is sought in this many characters before a number."""
MONEY = r"refund|dollar|euro|pound|rupee|usd|eur|gbp|rs|pay|paid|charged?|cost|spent|transfer(?:red)?"
PREPOSITIONS = rf"\b(?:in|of|for|on|at|about|to|is|{MONTH})\b"
SHORT_NUMBER_WORDS = r"\b(?:ssn|social|last (?:4|four))\b"

EMAIL = re.compile(r"(?<![\w.+%-])[\w.+%'-]{1,64}(?:@|%40)[\w-]+(?:\.[\w-]+)*\.[^\W\d_]{2,}")
SECRET = re.compile(
    r"\b(?:(?:sk|pk|rk)[-_][\w-]{20,}|gh[pousr]_\w{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|hf_\w{30,}|"
    r"xox[a-z]-[\w-]{10,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{35}|eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)|"
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]*(?:-----END [A-Z ]*-----)?"
)
SECRET_AFTER_CUE = re.compile(
    r"(?:\b(?:Bearer|Basic) (?=[\w.~+/-]*[\d=])(?=\S{16})|://[^\s:/@]*:(?=[^\s@/]+@)|[?&](?:sig|key|code)=(?=\S{16})|"
    r"(?i:\b(?:password|passcode|api key|token) is:? [\"']?(?=\S*[\d!#$%*_]\w|\S*\d)))([^\s@&\"',;]*[^\s@&\"',;.])"
)
LABELLED = re.compile(
    r"""\b([A-Za-z][\w-]{1,30})\\?["']?[ \t]?[:=][ \t]?(?=(?:\\?"([^"\\\n]+)|'([^'\n]+)|([^\s,;&"'{}\[\]()]+)))"""
)
"""A key, and its value in one of three groups: in double quotes, in single quotes, or bare."""
UNQUOTED_VALUE_GROUP = 4
BIRTH = re.compile(rf"\b(?:born|birth\w*|d\.?o\.?b)\b[^\d\n]{{0,40}}?\b({DATE})(?!\d)", re.IGNORECASE)
IBAN = re.compile(r"\b[A-Za-z]{2}\d{2}(?:[A-Za-z0-9]{11,30}|(?: [A-Z0-9]{4}){2,7}(?: [A-Z0-9]{1,3})?)\b")
IP = re.compile(r"(?<![\w.:])(?:\d{1,3}(?:\.\d{1,3}){3}|(?:[0-9a-fA-F]{0,4}:){2,7}[0-9a-fA-F]{1,4})(?!\w|\.\d)")
NATIONAL_ID = re.compile(r"\b(?:[A-CEGHJ-PR-TW-Z]{2} ?\d\d ?\d\d ?\d\d ?[A-D]|\d{3}\.\d{3}\.\d{3}-\d\d)\b")
"""A British national insurance number, or a Brazilian CPF."""
DOCUMENT_NUMBER = re.compile(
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
"""Dates, decimals, ranges, round thousands and IP addresses, whose digits are grouped as a phone number's are."""
CUES: dict[Kind | None, str] = {
    None: rf"(?:{BUSINESS})s?",
    "card": r"card|visa|mastercard|amex|cc",
    "number": r"ssn|social|account|acc?t?|a/c|routing|sort code|cvv|cvc|pin|zip|post(?:al)? ?code",
    "phone": r"\w*phone|call(?:ed|ing)?|mobile|cell|fax|tel|text|sms|whatsapp|reach|contact|dial|my number",
}
"""The words before a number that say what kind it is. The kind None is a business id or an amount."""
CUE = re.compile("|".join(rf"\b({words})\b" for words in CUES.values()), re.IGNORECASE)
SHORT_NUMBER_CUE = re.compile(
    r"\b(?:ssn|social|pin|cv[vc]|zip|code|(?:account|acc?t?) (?:number|no|end\w+))\b\D{0,24}$", re.IGNORECASE
)


def find_patterns(text: str, asked: Kind | None = None) -> Iterator[TextMatch]:
    """Find the identifiers and secrets in a text. `asked` is the kind that the message before it asked for."""
    if "@" in text or "%40" in text:
        yield from (TextMatch(*match.span(), "email") for match in EMAIL.finditer(text))
    if len(text) > 12:
        yield from (TextMatch(*match.span(), "secret") for match in SECRET.finditer(text))
        yield from (TextMatch(*match.span(1), "secret") for match in SECRET_AFTER_CUE.finditer(text))
    if ":" in text or "=" in text:
        yield from _find_labelled(text)
    if re.search(r"\d", text):
        yield from _find_with_digits(text, asked)


def find_bare_numbers(said: str) -> Iterator[TextMatch]:
    """Find long numbers in a user's words, and short ones that are the whole answer, unless a word marks an id."""
    if re.search(rf"\b(?:{BUSINESS}|{MONEY})s?\b|[$€£]", said, re.IGNORECASE):
        return
    words = re.findall(r"[^\W\d_]+", said.lower())
    is_bare_answer = len(words) <= 3 and not re.search(PREPOSITIONS, said, re.IGNORECASE)
    min_digits = 4 if is_bare_answer or re.search(SHORT_NUMBER_WORDS, said.lower()) else 9
    for match in NUMBER.finditer(said):
        digits = re.sub(r"\D", "", match[0])
        if len(digits) >= min_digits and not NOT_A_PHONE.match(match[0]) and not _is_round_or_timestamp(digits):
            yield TextMatch(*match.span(), "number")


def _is_round_or_timestamp(digits: str) -> bool:
    return re.fullmatch(r"\d0+|1[5-9]\d{8}(?:\d{3})*", digits) is not None


def _find_labelled(text: str) -> Iterator[TextMatch]:
    """Find `key: value` in text that is not whole JSON, such as a log line, a connection string or a cut-off object."""
    for match in LABELLED.finditer(text):
        kind = kind_of_key(match[1])
        group = match.lastindex or 0
        is_in_quotes = group < UNQUOTED_VALUE_GROUP
        if kind and (is_in_quotes or kind == "handle" or (kind == "secret" and not match[group].istitle())):
            yield TextMatch(*match.span(group), kind)


def _find_with_digits(text: str, asked: Kind | None) -> Iterator[TextMatch]:
    yield from (TextMatch(*match.span(1), "birth") for match in BIRTH.finditer(text))
    if asked == "birth":
        birth_year = r"19\d\d|20[01]\d|^\d\d?\D\d\d?\D\d\d$"
        dates = re.finditer(rf"\b(?:{DATE})\b", text, re.IGNORECASE)
        yield from (TextMatch(*match.span(), "birth") for match in dates if re.search(birth_year, match[0]))
    yield from (TextMatch(*match.span(), "iban") for match in IBAN.finditer(text) if _is_iban(match[0]))
    yield from (TextMatch(*match.span(), "ip") for match in IP.finditer(text) if _is_ip(match))
    yield from (TextMatch(*match.span(), "number") for match in NATIONAL_ID.finditer(text))
    yield from (TextMatch(*match.span(1), "number") for match in DOCUMENT_NUMBER.finditer(text))
    for match in NUMBER.finditer(text):
        before = text[max(0, match.start() - CUE_REACH) : match.start()]
        if kind := _kind_of_number(match[0], before, asked):
            yield TextMatch(*match.span(), kind)


def _is_iban(text: str) -> bool:
    compact = text.replace(" ", "").upper()
    return len(compact) >= 15 and bool(mod_97_10.is_valid(compact[4:] + compact[:4]))


def _is_ip(match: re.Match[str]) -> bool:
    try:
        address = ipaddress.ip_address(match[0])
    except ValueError:
        return False
    before = match.string[max(0, match.start() - 10) : match.start()].lower()
    return not (address.is_loopback or address.is_unspecified or "version" in before)


def _kind_of_number(number: str, before: str, asked: Kind | None) -> Kind | None:
    """Tell a number's kind from its shape and the last cue before it. Return None if it is not personal."""
    without_extension = re.split("[xe]", number)[0]
    digits = re.sub(r"\D", "", without_extension)
    if len(digits) < 3:
        return None
    if number.startswith("+"):
        return "phone" if 8 <= len(digits) <= 15 and not NOT_A_PHONE.match(number[1:]) else None
    cue_word, cue = _last_cue(before) or ("", asked)
    if cue_word and cue is None and len(before) - before.rfind(cue_word) < 24:  # As in "order 4085550123".
        return None
    if _is_card(number, digits, cue):
        return "card"
    if re.fullmatch(r"\d{3}[- ]\d\d[- ]\d{4}", number):
        return "number"
    if NOT_A_PHONE.match(number):
        return None
    if cue in ("number", "card", "phone") and len(digits) >= (8 if cue == "card" else 6):
        return cue
    if cue == "number" and (SHORT_NUMBER_CUE.search(before) or not cue_word):
        return "number"
    return "phone" if _is_phone(number, digits) else None


def _last_cue(before: str) -> tuple[str, Kind | None] | None:
    """Return the last cue word, and the kind that it points to, since the last sentence or number ended."""
    phrase = re.split(r"[!?\d]\s|\.\s+(?=[A-Z])", before)[-1]
    cues = list(CUE.finditer(phrase))
    if not cues:
        return None
    group = cues[-1].lastindex or 1  # CUE has one group for each entry of CUES.
    return cues[-1][0], list(CUES)[group - 1]


def _is_card(number: str, digits: str, cue: Kind | None) -> bool:
    if not 12 <= len(digits) <= 19:
        return False
    if cue == "card" or re.fullmatch(r"\d{4}([ -])\d{4}\1\d{4}\1\d{4}", number):
        return True
    is_timestamp = len(digits) in (13, 16, 19) and digits.startswith("1")
    return not is_timestamp and "." not in number and bool(luhn.is_valid(digits))


def _is_phone(number: str, digits: str) -> bool:
    """Say whether the digits are grouped as a phone number's are. A bare run of digits needs a cue."""
    groups = re.findall(r"\d+", number)
    if not 7 <= len(digits) <= 15 or len(groups) < 2 or sum(len(group) == 1 for group in groups) > 2:
        return False
    return len(groups) > 2 or number.startswith(("0", "(")) or (len(groups[0]), len(groups[1])) == (3, 4)
