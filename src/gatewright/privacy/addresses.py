"""Joins the model's place names with the numbers beside them into addresses. A place alone is no address."""

import re
from collections.abc import Iterator

from gatewright.privacy.name_model import Word
from gatewright.privacy.people import DATES, ORDINARY, STREET_KINDS, UNIT

# The pattern reads one letter for each word: Number, Location, Person or organisation, other capitalised Word,
# Street, Unit, Code, a comma or line break, and x for anything else.
ADDRESS = re.compile(r"(?:UN,*)?(?:N+[LPWS]*[LS]|N+[PW]+N|N*[LPW]*[LS][PW]*N|(?:N*[PW]+N*,*)?UN)(?:,*[LPWSNUC])*")
COUNTED = r"(?:minute|hour|day|night|week|month|year|time|dollar|euro|pound)s?"
HOUSE_NUMBER = re.compile(rf"(?<![\w$€£#:/-])(?<!\d[.,])\d{{1,6}}[A-Za-z]?(?![\w%]|[:.,/-]\d| ?[AP]M\b| {COUNTED}\b)")
BEFORE_A_DATE = re.compile(rf"\b(?:in|since|of|until|by|{'|'.join(sorted(DATES))}) (?:\d+, )?$", re.IGNORECASE)
PARTICLES = dict.fromkeys(["de", "del", "della", "delle", "dei", "des", "di", "da", "do", "du", "la", "van", "der"], "")
PARTICLES |= dict.fromkeys(
    ["ul", "u", "rue", "via", "utca", "út", "útja", "str", "Str", "tér", "rkp", "põik", "tee"], "S"
)
LABELS = {"LOC": "L", "PER": "P", "ORG": "P"}


def find_addresses(text: str, words: list[Word]) -> Iterator[tuple[int, int]]:
    letters, places, end = "", [], 0
    for word in words if re.search(r"\d", text) else ():
        for letter in "," * ("\n" in text[end : word.start]) + _letter(text, word):
            letters += letter
            places.append(word)
        end = word.end
    for found in ADDRESS.finditer(letters):
        yield places[found.start()].start, places[found.end() - 1].end


def _letter(text: str, word: Word) -> str:
    written, before = text[word.start : word.end], text[max(0, word.start - 16) : word.start]
    if written in (".", "-", "'", "’"):  # Part of a word, or the end of an abbreviation.
        inside = text[word.end : word.end + 1].isalpha() and before[-1:].isalpha()
        return "" if inside or (written == "." and re.search(r"\b[^\W\d]{1,4}$", before)) else "x"
    if text.startswith(":", word.end):  # A label, such as "Mobile:".
        return "x"
    if written in PARTICLES:
        return PARTICLES[written]
    if written[0].isdigit():
        return "N" if HOUSE_NUMBER.match(text, word.start) and not BEFORE_A_DATE.search(before) else "x"
    if re.match(UNIT, text[word.start : word.start + 20], re.IGNORECASE):
        return "U"
    if written.istitle() and re.fullmatch(STREET_KINDS, written.lower()):
        return "S"
    if word.label == "O" and (written.lower() in DATES or written.lower() in ORDINARY):
        return "x"
    if written == "," or written.isupper():
        return "," if written == "," else "C"
    return LABELS.get(word.label, "W" if written[0].isupper() else "x")
