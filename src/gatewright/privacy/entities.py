"""Finds names and street addresses in free text with the name model, which reads only sentences that may hold one.

The model knows names by their capitals. So in lower-case chat, a word that is not everyday English is given one first.
"""

import os
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

from gatewright.privacy.addresses import find_addresses
from gatewright.privacy.kinds import TextMatch, plain_spacing
from gatewright.privacy.name_model import NameModel, Word
from gatewright.privacy.people import AMBIGUOUS, DATE_WORDS, ORDINARY
from gatewright.privacy.standins import is_stand_in

# A sentence is cut at 441 characters, so that it is never more than the model's 512 tokens.
SENTENCE = re.compile(r"\S(?:(?!(?<=[a-z]{4}[.!?])\s|\n\s*[-*\d]+[.*]* |\n\n\W).){0,400}(?:\S{0,40})", re.DOTALL)
SHORT_LINE = re.compile(r"(?:^|(?<=^[>?*-] )|(?<=^\W{3} ))[^\W\d_]+(?: [^\W\d_]+\.?){0,3}(?=\r?$|:)", re.MULTILINE)
"""A line of a letterhead or a speaker's label. It is read alone too: beside a title, it looks like a company."""
FREE_WORD = re.compile(r"(?<![\w@/.#-])[^\W\d_]{2,}(?![\w@]|\.\w|-\d)|(?<=[^\W\d_]-)[^\W\d_]{2,}(?![\w@])")
"""A word that is no part of an e-mail address, a URL, a path or an id."""
CHAT_WORDS = frozenset(
    """ack acct alright app apologies atm awesome baggage billing bye cancel cancellation certainly checkout coupon cvv
    debit faq goodbye hii hmm invoice itinerary login lol nope okey password payee pls plz promo pwd refund ssn thanku
    thankyou thx topup transaction unsubscribe username voucher wifi yep yup
    amex maestro mastercard paypal unionpay venmo visa""".split()  # noqa: SIM905
)
"""Everyday words of support chat, and ways to pay, that the model takes for names."""
ENDINGS = re.compile(r"(?:s|es|d|ed|ing|ly|able)$")
MIN_CHANCE = 0.3
MIN_CHANCE_RECASED = 0.7
"""The model must be surer of a word that looks like a name only because it was given a capital."""


class Sentence(NamedTuple):
    start: int
    shown: str
    """The sentence as the model is shown it: with capitals added and digits made alike, and of the same length."""


class EntityFinder:
    """Finds names and addresses in texts. Give all the texts to `prepare` first, and then each to `find`."""

    def __init__(self, model: NameModel) -> None:
        self._model = model
        self._sentences_of_text: dict[str, list[Sentence]] = {}
        self._words_of_sentence: dict[str, list[Word]] = {}

    def prepare(self, texts: Iterable[str]) -> None:
        """Have the model tag, on all cores, the sentences that it has not tagged before."""
        known = self._sentences_of_text
        self._sentences_of_text = {
            text: known[text] if text in known else list(self._sentences(plain_spacing(text))) for text in texts
        }
        shown = {sentence.shown for sentences in self._sentences_of_text.values() for sentence in sentences}
        untagged = shown - self._words_of_sentence.keys()
        if untagged:
            self._model.start()
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                self._words_of_sentence.update(zip(untagged, pool.map(self._model.tag, untagged), strict=True))

    def find(self, text: str) -> Iterator[TextMatch]:
        """Yield the names and addresses in one of the texts that were last prepared."""
        for start, shown in self._sentences_of_text[text]:
            words = self._words_of_sentence[shown]
            name_end = None
            for word in words:
                written = text[start + word.start : start + word.end]
                follows_name = name_end is not None and _is_gap_in_name(shown[name_end : word.start])
                if self._is_name(written, shown[word.start : word.end], word.person_chance, follows_name):
                    if len(written) > 1:
                        name_end = word.end
                    yield TextMatch(start + word.start, start + word.end, "name")
            for address_start, address_end in find_addresses(shown, words):
                yield TextMatch(start + address_start, start + address_end, "address")

    def _is_name(self, written: str, shown: str, chance: float, follows_name: bool) -> bool:
        """Say whether a word is a name, from how the text has it, how the model was shown it, and the model's view."""
        lower = written.lower()
        if not shown.isalpha() or lower in ORDINARY or lower in CHAT_WORDS or (shown.isupper() and len(shown) <= 3):
            return False
        if follows_name and shown[0].isupper() and not self._is_everyday(lower):
            return True
        if written.islower() and written.title() not in self._model.vocabulary:  # Only its new capital speaks for it.
            return chance >= MIN_CHANCE_RECASED and (follows_name or not ENDINGS.search(written))
        return chance >= MIN_CHANCE

    def _sentences(self, text: str) -> Iterator[Sentence]:
        """Yield each sentence that may hold a name. Digits are made alike, as the model gains nothing from them."""
        is_chat = text.islower() and (" " in text or text.isalpha())
        matches = list(SENTENCE.finditer(text))
        if "\n" in text:
            matches += SHORT_LINE.finditer(text)
        for match in matches:
            shown = FREE_WORD.sub(lambda word: self._recased(word[0], is_chat), match[0])
            if any(map(self._may_be_name, FREE_WORD.finditer(shown))):
                yield Sentence(match.start(), re.sub(r"[1-9]", "5", shown))

    def _recased(self, word: str, is_chat: bool) -> str:
        """Write a word as a name is written, if it is all in one case and is not everyday English."""
        has_one_case = word.islower() or (word.isupper() and len(word) > 3)
        if not has_one_case or self._is_everyday(word.lower()):
            return word
        title = word.title()
        return title if len(title) == len(word) and (is_chat or title in self._model.vocabulary) else word

    def _may_be_name(self, match: re.Match[str]) -> bool:
        """Say whether a word has a capital that its being first in a sentence does not explain."""
        word = match[0]
        if not word[0].isupper() or word.isupper():
            return False
        lower = word.lower()
        if lower in ORDINARY or lower in DATE_WORDS or is_stand_in(word, "name"):
            return False
        before = match.string[max(0, match.start() - 3) : match.start()]
        return lower in AMBIGUOUS or not self._is_everyday(lower) or re.search(r"[a-z,] $", before) is not None

    def _is_everyday(self, word: str) -> bool:
        """Say whether a lower-case word, or the word that it is a form of, is everyday English."""
        vocabulary = self._model.vocabulary
        if word in vocabulary or word in CHAT_WORDS or word in DATE_WORDS or word in ORDINARY:
            return True
        stem = ENDINGS.sub("", word)
        is_inflected = any(base in vocabulary or base in CHAT_WORDS for base in (stem, f"{stem}e"))
        return len(word) > 5 and is_inflected and word.title() not in vocabulary


def _is_gap_in_name(text: str) -> bool:
    """Say whether the text is what stands between a first name and a surname: a space, or a middle initial."""
    return re.fullmatch(r" (?:\w\.? )?", text) is not None
