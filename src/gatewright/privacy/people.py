"""Finds names and street addresses by the words around them, with no model."""

import calendar
import re
from collections.abc import Iterator

from gatewright.privacy.kinds import PEOPLE, Kind, TextMatch

LETTERS = re.compile(r"[^\W\d_]+")
ORDINARY = frozenset(
    """a about account address after again agent all also am an and any are as at be because been before but by can
    card change changed code could customer dear details did different do does email first for from full get go good
    guest had has have he hello help her here hey hi him his how i id if in incorrect is it its just know last let like
    ma madam me miss missing misspelled more mr mrs ms my n na name need new no none not now null number of ok okay on
    one or order our out phone please redacted required same she should sir so spelled spelt ssn still string sure team
    test than thank thanks that the their them then there they this to too unknown up us user want was we were what
    when where which who why with would wrong yeah yes you your""".split()  # noqa: SIM905
)
"""Words that are never taken for a name."""
AMBIGUOUS = frozenset(
    """art baker bank banks bell best bill bird black brown case chase cook cross day dean drew early faith field ford
    frank free gift gold grace grant gray green hall hill hope house hunt jack joy june king lane little long love
    mark max may miles page park pat post price ray read rice rich rob rose sue sun ward way west white will wood
    young""".split()  # noqa: SIM905
)
"""Names that are also everyday words. In lower case they are removed only beside another name."""
DATE_WORDS = {name.lower() for name in (*calendar.month_name, *calendar.month_abbr, *calendar.day_name) if name}
NOT_IN_HANDLES = frozenset(f"{PEOPLE}|usr|cust|cus|acct|acc|uid|auth|org|admin|prod|dev".split("|")) | ORDINARY

WORD = r"[^\W\d_]+(?:['’-][^\W\d_]+)*"
INTRODUCED_NAME = re.compile(
    rf"\b(?:(?:my|his|her|first|last|full) ?(?:sur)?name(?:['’]s| is|:)?|myself|(?:mr|mrs|ms|dr)\.?) +"
    rf"({WORD}(?: {WORD}){{0,2}})",
    re.IGNORECASE,
)
HANDLE = re.compile(rf"\b(?:(?:{PEOPLE}) ?id|user ?name)\b[^\n.]{{0,24}}?\b([a-z]+[._][a-z]+[\w.]*\w)", re.IGNORECASE)
WHOLE_ANSWER = re.compile(rf"\W*(?:it['’]?s |i am |i['’]m )?({WORD}(?: {WORD}){{0,2}})\W*$")
"""An answer of up to three words, which may follow "it's" or "I am"."""
STREET_KINDS = (
    "street|st|avenue|ave|road|rd|drive|dr|lane|ln|boulevard|blvd|court|ct|place|pl|way|terrace|crescent|close|"
    "square|highway|hwy|parkway|pkwy|circle|trail|alley|row|plaza"
)
UNIT = r"(?:apt|apartment|suite|ste|unit|flat|floor)\.? ?#?\d+[a-z]?"
STREET = re.compile(
    rf"\b(?:{UNIT},? )?(?:\d{{1,6}} )?\d{{1,6}}[a-z]?,? "
    rf"((?:(?:{WORD}|\d+(?:st|nd|rd|th))\.? ){{1,3}}?)(?:{STREET_KINDS})\b"
    rf"(?:\.?,?\s{UNIT})?|\b(?:p\.? ?o\.?|(?:psc|unit) \d+,?) box \d+|"
    r"\b(?:us(?:ns|nv|s|cgc) \w+\s+)?[adf]po a[aep] \d{5}",
    re.IGNORECASE,
)
NOT_IN_STREETS = ORDINARY - {"new", "first", "st"} | {"minute", "minutes", "hour", "hours", "day", "days", "mile"}
REQUESTS: dict[Kind, str] = {
    "name": r"your (?:\w+ )?name|who am i (?:speaking|talking|chatting)",
    "birth": r"date of birth|birth ?da(?:te|y)|\bdob\b",
    "card": r"card number",
    "number": r"\bssn\b|social security|account number|\bpin\b|zip code|post(?:al)? ?code",
    "phone": r"(?:phone|mobile|contact) number",
}
"""The words with which an agent asks a user for each kind of data."""


def asked_for(message: str) -> Kind | None:
    """Return the kind of data that a message asks the user for, so that a bare answer can be read."""
    text = message[-300:].lower()
    return next((kind for kind, pattern in REQUESTS.items() if re.search(pattern, text)), None)


def find_people(text: str, asked: Kind | None = None) -> Iterator[TextMatch]:
    """Find names, user ids and addresses in a text. `asked` is the kind that the message before it asked for."""
    if asked == "name" and (answer := WHOLE_ANSWER.match(text)):
        yield from _leading_name(answer)
    if " " not in text:
        return
    for match in INTRODUCED_NAME.finditer(text):
        yield from _leading_name(match)
    yield from (TextMatch(*match.span(1), "handle") for match in HANDLE.finditer(text))
    for match in STREET.finditer(text):
        street_name = match[1] or ""
        if NOT_IN_STREETS.isdisjoint(street_name.lower().split()):
            yield TextMatch(*match.span(), "address")


def _leading_name(match: re.Match[str]) -> Iterator[TextMatch]:
    """Yield the matched words up to the first that is ordinary, or that lacks the capital which the name began with."""
    words, start, text = match[1], match.start(1), match.string
    has_capital = words[0].isupper()
    if not has_capital and len(text) > 40 and _uses_capitals(text):
        return  # Someone who writes capitals would have given a name one.
    for word in re.finditer(WORD, words):
        if word[0].lower() in ORDINARY or (has_capital and word[0].islower()):
            return
        yield TextMatch(start + word.start(), start + word.end(), "name")


def _uses_capitals(text: str) -> bool:
    """Say whether a text has capitals other than its first letter and "I"."""
    return not text[1:].replace(" I ", " ").islower()
