"""Tells English from the languages that the claim classifier cannot read."""

import re

from gatewright.outcomes.clauses import sentences_of
from gatewright.outcomes.patterns import Pattern, any_word

_ENGLISH = any_word(
    r"the|i|you|your|it|its|is|are|was|to|of|and|not|we|our|that|this|for|has|have|be|been|will|can|with|from|at|on|by|"
    r"or|if|my|what|how|which|there|here|they|all|up|out|now|any|one|please|sorry|thanks?|yes|good|hello|done|sent|"
    r"paid|"
    r"but|try|again|need|want|get|got|new|more|just|some|about|when|where|why|who|let|see|help|back|off|only|still|"
    r"than|"
    r"then|them|their|do|does|did|had|were|would|could|should|may|must|time|today|tomorrow|week|next|number|account|"
    r"[a-z]{2,12}'(?:s|ll|re|ve|d)|error|sure|down|over|into|after|before|each|per|free|found|name|price|"
    r"order|status|item|total|refund|answer|question|reply|days?|[a-z]{2,20}(?:ed|ing|ly|ght|ful|ness)|[a-z]{1,9}n't"
)
_OTHER = any_word(
    r"ich|habe|haben|ihre?[nm]?|ihnen|wurde|ist|nicht|und|der|das|wir|sie|"
    r"el|los|las|su|sus|una|que|sido|hemos|del|por|para|se|ya|tu|"
    r"je|vous|votre|nous|est|les|une|pas|le|du|avec|"
    r"il|di|che|non|ho|stato|stata|suo|sua|tuo|foi|seu|uma|com|"
    r"ik|het|een|uw|niet|heb|zijn|jeg|jag|har|til|till|og|och|ikke|inte|din|ditt|er|"
    r"nie|jest|na|ve|bir|saya|anda|sudah|telah|yang|dan|ang|aapka|hai|gaya|"
    r"[a-z]{0,20}[^\W\d_a-z][^\W\d_]{0,20}"
)
"""Common words of other languages in Latin script, and any word with a letter that English lacks."""
_OTHER_SCRIPT = Pattern(r"[^\W\d_\x00-\u024f]")
_WORD = Pattern(r"(?<!\S)[^\W\d_]{2,}[.,!?]?(?!\S)")
_GREETING = Pattern(
    r"^\W*(?:hola|buen[oa]s \w+|gracias|de nada|hallo|guten \w+|danke|vielen dank|gerne?|bonjour|bonsoir|merci|ciao|"
    r"bonne \w+|de rien|hasta \w+|encantad[oa]|"
    r"buongiorno|grazie|olá|obrigad[oa]|hej|hei|takk?|bedankt|你好|您好|谢谢|こんにちは|안녕하세요|здравствуйте|مرحبا)\W*$"
)
_ONE_QUESTION = Pattern(r"^[^,;:.!，、；：،؛—–…]*[?？؟]$")
_OTHER_SENTENCE_END = Pattern(r"(?<=[।॥۔؟።။។։])|(?=¿)|(?<=[\u0e00-\u0eff\u1780-\u17ff]) ")
"""The full stops of other scripts. Thai, Lao and Khmer may end a sentence with a space alone."""
_REPORT = any_word(
    r"listo|hecho|feito|pronto|fatto|fait|erledigt|fertig|klaar|gedaan|klart|gotowe|hotovo|selesai|berhasil|tamam|"
    r"(?!avocado|tornado|colorado|canada|nevada|florida|tomato|potato)[a-z]{3,20}(?:[ai]d[oa]s?|ato|iert|ttet|eerd)|"
    r"(?:ge|abge|be|ver|er)[a-z]{2,20}(?:cht|hlt|ckt|det|igt|ert)|[^\W\d_]{4,20}(?:ée?s?|ono|ano|[dt][ıi]ld[ıi]|ildi)"
)
"""Words with which other languages report an act in a sentence too short for their common words: "done", and the
endings of past participles."""
_ITEM_BREAK = Pattern(r"[,;\n]")
MIN_ITEMS = 3
"""A message of this many items, each of a word or two, is a list and shows no language."""
MIN_WORDS = 3
"""A message of this many words, none of them English, is taken to be in another language."""


def has_english(text: str) -> bool:
    return _ENGLISH(text.lower())


def has_foreign_words(text: str) -> bool:
    """Say whether a text has a word of another language. Keywords such as "wifi weak upstairs" show no language."""
    return _OTHER(text.lower())


def foreign_statements(text: str) -> list[str]:
    """Return the sentences that are not in English, apart from greetings and simple questions."""
    has_no_english = _has_words_but_no_english(text)
    lowered = text.lower()
    if not (has_no_english or not text.isascii() or _OTHER(lowered) or _REPORT(lowered)):
        return []
    parts = (part for line in text.splitlines() for part in _OTHER_SENTENCE_END.regex.split(line))
    return [
        sentence
        for part in parts
        for sentence in sentences_of(part)
        if (has_no_english or _is_foreign(sentence)) and not (_GREETING(sentence.lower()) or _ONE_QUESTION(sentence))
    ]


def _has_words_but_no_english(text: str) -> bool:
    if has_english(text) or len(_WORD.regex.findall(text)) < MIN_WORDS or text.istitle():
        return False
    items = [item.split() for item in _ITEM_BREAK.regex.split(text) if item.strip()]
    return len(items) < MIN_ITEMS or any(len(_WORD.regex.findall(" ".join(item))) >= MIN_WORDS for item in items)


def _is_foreign(sentence: str) -> bool:
    """Say whether the signs of another language outweigh those of English. A name among English words does not."""
    if len(_OTHER_SCRIPT.regex.findall(sentence)) > len(re.findall("[a-zA-Z]", sentence)) / 2:
        return True
    first, *rest = sentence.split()
    common = [first.lower(), *(word for word in rest if word.islower())]  # A capital marks a name or a code.
    words = " ".join(word for word in common if not re.search(r"[@/\d]|\w\.\w", word))
    other, english = len(_OTHER.regex.findall(words)), len(_ENGLISH.regex.findall(words))
    return other > max(english, 1) or (not english and _REPORT(words))
