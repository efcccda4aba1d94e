"""Finds names and street addresses in free text with the name model, which reads only sentences that may hold one.

The model knows names by their capitals. So in lower-case chat, a word that is not everyday English is given one first.
"""

import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor

from gatewright.privacy.addresses import find_addresses
from gatewright.privacy.kinds import TextMatch, plain_spacing
from gatewright.privacy.name_model import NameModel, Word
from gatewright.privacy.people import AMBIGUOUS, DATES, ORDINARY
from gatewright.privacy.standins import is_stand_in

# At most 441 characters, and so never more than the model's 512 tokens.
SENTENCE = re.compile(r"\S(?:(?!(?<=[a-z]{4}[.!?])\s|\n\s*[-*\d]+[.*]* |\n\n\W).){0,400}(?:\S{0,40})", re.DOTALL)
SHORT_LINE = re.compile(r"(?:^|(?<=^[>?*-] )|(?<=^\W{3} ))[^\W\d_]+(?: [^\W\d_]+\.?){0,3}(?=\r?$|:)", re.MULTILINE)
"""A line of a letterhead or a speaker's label. It is read alone too: beside a title, it looks like a company."""
FREE_WORD = re.compile(r"(?<![\w@/.#-])[^\W\d_]{2,}(?![\w@]|\.\w|-\d)|(?<=[^\W\d_]-)[^\W\d_]{2,}(?![\w@])")
CHAT = frozenset(
    """ack acct alright app apologies atm awesome baggage billing bye cancel cancellation certainly checkout coupon cvv
    debit faq goodbye hii hmm invoice itinerary login lol nope okey password payee pls plz promo pwd refund ssn thanku
    thankyou thx topup transaction unsubscribe username voucher wifi yep yup
    amex maestro mastercard paypal unionpay venmo visa""".split()  # noqa: SIM905
)
"""Everyday words of support chat, and ways to pay, that the model takes for names."""
ENDINGS = re.compile(r"(?:s|es|d|ed|ing|ly|able)$")
MIN_CHANCE, MIN_CHANCE_RECASED = 0.3, 0.7


class Entities:
    def __init__(self, model: NameModel) -> None:
        self._model = model
        self._split: dict[str, list[tuple[int, str]]] = {}
        self._tagged: dict[str, list[Word]] = {}

    def prepare(self, texts: Iterable[str]) -> None:
        """Read, on all cores, what has not been read before."""
        self._split = {
            text: self._split[text] if text in self._split else list(self._sentences(plain_spacing(text)))
            for text in texts
        }
        new = {shown for sentences in self._split.values() for _, shown in sentences} - self._tagged.keys()
        if new and self._model.session:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                self._tagged.update(zip(new, pool.map(self._model.tag, new), strict=True))

    def find(self, text: str) -> Iterator[TextMatch]:
        """In one of the texts that were last prepared."""
        for start, shown in self._split[text]:
            words, named = self._tagged[shown], None
            for word in words:
                written = text[start + word.start : start + word.end]
                follows_name = named is not None and bool(re.fullmatch(r" (?:\w\.? )?", shown[named : word.start]))
                if self._is_name(written, shown[word.start : word.end], word.person, follows_name):
                    named = word.end if len(written) > 1 else named
                    yield TextMatch(start + word.start, start + word.end, "name")
            for first, last in find_addresses(shown, words):
                yield TextMatch(start + first, start + last, "address")

    def _is_name(self, written: str, shown: str, chance: float, follows_name: bool) -> bool:
        lower = written.lower()
        if not shown.isalpha() or lower in ORDINARY or lower in CHAT or (shown.isupper() and len(shown) <= 3):
            return False
        if follows_name and shown[0].isupper() and not self._is_everyday(lower):
            return True
        if written.islower() and written.title() not in self._model.vocabulary:  # Only its new capital speaks for it.
            return chance >= MIN_CHANCE_RECASED and (follows_name or not ENDINGS.search(written))
        return chance >= MIN_CHANCE

    def _sentences(self, text: str) -> Iterator[tuple[int, str]]:
        """Each sentence that may hold a name, as the model is shown it. Digits are all alike to it."""
        is_chat = text.islower() and (" " in text or text.isalpha())
        lines = SHORT_LINE.finditer(text) if "\n" in text else ()
        for sentence in (*SENTENCE.finditer(text), *lines):
            shown = FREE_WORD.sub(lambda word: self._recased(word[0], is_chat), sentence[0])
            if any(map(self._is_telling, FREE_WORD.finditer(shown))):
                yield sentence.start(), re.sub(r"[1-9]", "5", shown)

    def _recased(self, word: str, is_chat: bool) -> str:
        if not (word.islower() or (word.isupper() and len(word) > 3)) or self._is_everyday(word.lower()):
            return word
        title = word.title()
        return title if len(title) == len(word) and (is_chat or title in self._model.vocabulary) else word

    def _is_telling(self, found: re.Match[str]) -> bool:
        word, lower = found[0], found[0].lower()
        if not word[0].isupper() or word.isupper() or lower in ORDINARY or lower in DATES or is_stand_in(word, "name"):
            return False
        before = found.string[max(0, found.start() - 3) : found.start()]
        return lower in AMBIGUOUS or not self._is_everyday(lower) or re.search(r"[a-z,] $", before) is not None

    def _is_everyday(self, word: str) -> bool:
        vocabulary = self._model.vocabulary
        if word in vocabulary or word in CHAT or word in DATES or word in ORDINARY:
            return True
        stem = ENDINGS.sub("", word)
        is_inflected = any(base in vocabulary or base in CHAT for base in (stem, f"{stem}e"))
        return len(word) > 5 and is_inflected and word.title() not in vocabulary
