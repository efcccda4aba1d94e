"""Joins the model's place names with the numbers beside them into addresses. A place alone is no address."""

import re
from collections.abc import Iterator

from gatewright.privacy.name_model import Word
from gatewright.privacy.people import DATE_WORDS, ORDINARY, STREET_KINDS, UNIT

# Each word of a sentence is written as one letter, and the pattern is matched against those letters:
#   N a house number     L a location             P a person or organisation   W another capitalised word
#   S a kind of street   U a unit, as "Apt 4"     C a code in capitals         , a comma or line break
#   x anything else
ADDRESS = re.compile(r"(?:UN,*)?(?:N+[LPWS]*[LS]|N+[PW]+N|N*[LPW]*[LS][PW]*N|(?:N*[PW]+N*,*)?UN)(?:,*[LPWSNUC])*")
COUNTED_THINGS = r"(?:minute|hour|day|night|week|month|year|time|dollar|euro|pound)s?"
HOUSE_NUMBER = re.compile(
    rf"(?<![\w$€£#:/-])(?<!\d[.,])\d{{1,6}}[A-Za-z]?(?![\w%]|[:.,/-]\d| ?[AP]M\b| {COUNTED_THINGS}\b)"
)
BEFORE_A_DATE = re.compile(rf"\b(?:in|since|of|until|by|{'|'.join(sorted(DATE_WORDS))}) (?:\d+, )?$", re.IGNORECASE)
PARTICLES = frozenset(["de", "del", "della", "delle", "dei", "des", "di", "da", "do", "du", "la", "van", "der"])
"""Small words inside a street's name, which get no letter."""
FOREIGN_STREET_KINDS = frozenset(
    ["ul", "u", "rue", "via", "utca", "út", "útja", "str", "Str", "tér", "rkp", "põik", "tee"]
)
LETTER_OF_LABEL = {"LOC": "L", "PER": "P", "ORG": "P"}


def find_addresses(text: str, words: list[Word]) -> Iterator[tuple[int, int]]:
    """Yield the start and end of each address in a sentence whose words the model has tagged."""
    if not re.search(r"\d", text):
        return
    letters = ""
    word_of_letter: list[Word] = []
    previous_end = 0
    for word in words:
        if "\n" in text[previous_end : word.start]:
            letters += ","
            word_of_letter.append(word)
        if letter := _letter(text, word):
            letters += letter
            word_of_letter.append(word)
        previous_end = word.end
    for match in ADDRESS.finditer(letters):
        yield word_of_letter[match.start()].start, word_of_letter[match.end() - 1].end


def _letter(text: str, word: Word) -> str:
    """Return the letter that stands for a word in `ADDRESS`, or no letter if the word is to be passed over."""
    written = text[word.start : word.end]
    before = text[max(0, word.start - 16) : word.start]
    if written in (".", "-", "'", "’"):
        return "" if _belongs_to_word(written, before, after=text[word.end : word.end + 1]) else "x"
    if text.startswith(":", word.end):  # A label, such as "Mobile:".
        return "x"
    if written in PARTICLES:
        return ""
    if written[0].isdigit():
        return "N" if HOUSE_NUMBER.match(text, word.start) and not BEFORE_A_DATE.search(before) else "x"
    if re.match(UNIT, text[word.start : word.start + 20], re.IGNORECASE):
        return "U"
    return _letter_by_spelling(written, word.label)


def _belongs_to_word(mark: str, before: str, after: str) -> bool:
    """Say whether a punctuation mark is inside a word, or ends an abbreviation."""
    if after.isalpha() and before[-1:].isalpha():
        return True
    return mark == "." and re.search(r"\b[^\W\d]{1,4}$", before) is not None


def _letter_by_spelling(written: str, label: str) -> str:
    lower = written.lower()
    if written in FOREIGN_STREET_KINDS or (written.istitle() and re.fullmatch(STREET_KINDS, lower)):
        return "S"
    if label == "O" and (lower in DATE_WORDS or lower in ORDINARY):
        return "x"
    if written == ",":
        return ","
    if written.isupper():
        return "C"
    return LETTER_OF_LABEL.get(label, "W" if written[0].isupper() else "x")
