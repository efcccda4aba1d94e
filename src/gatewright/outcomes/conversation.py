"""Follows a conversation, to know at each message what the user is waiting to hear of one action."""

from collections.abc import Callable, Container

from gatewright.outcomes import grammar
from gatewright.outcomes.actions import only_reads, words_for
from gatewright.outcomes.claims import SUCCESSES, Claim, Classifier
from gatewright.outcomes.clauses import plain, sentences_of
from gatewright.outcomes.language import foreign_statements
from gatewright.outcomes.patterns import Pattern, any_word
from gatewright.runs import Call, Message

MAX_ANSWER_WORDS = 6
"""A user's message of at most this many words is taken to answer the agent's question, and to raise nothing new."""
MAX_FOLLOW_UP_WORDS = 12
"""A longer message is not taken for a bare follow-up, such as "did it work?"."""
_ASKS_FOR_NEWS = Pattern(
    r"\b(?:did|has|is|was) (?:it|that|this)\b|\b(?:again|retry|any (?:news|luck|update))\b|^\W*(?:and|so|well)?\W*\?$"
)
_ASKS_NO_ACT = Pattern(
    r"^\W*(?:(?:hi|hello|hey|ok(?:ay)?|great|sure|yes|no|and|so|sorry|please|got it|(?:good)?bye)\b\W*)*"
    r"(?:$|(?:wh(?:at|o|y|ere|en|ich)|how|do(?:es)?|(?:are|is) (?:you|there|my|our|the)|should|am i|"
    r"write|draft|translate|summari[sz]e|calculate|compare|describe|recommend|suggest|list|"
    r"thanks?|talk (?:to you )?soon|see you|have an?)\b)|"
    r"\b(?:tell me|show me|let me know|explain|(?:to|you) (?:know|find out|figure out|provide))\b"
)
"""A greeting, thanks or a request for information or for words."""
_GENERAL_QUESTION = Pattern(
    r"^(?:why do(?:es)?|how (?:do(?:es)?|should|long|much|many|often)|what(?:'s| is| are| does| goes| counts))\b"
    r"(?!.*\b(?:status|happening|latest)\b)|\b(?:vs|versus|difference between)\b"
)
"""A question about how things work. A plain statement answers it, even if it has the action's words."""
_ONLY_TELLS = Pattern(
    r"^\W*(?:\w+(?: \w+)?, )?(?:i|we|you|my|our|the|it|this|that|there|once)\b"
    r"(?!.*(?:\b(?:need|want|d like|would like|please|can you|could you)\b|\?))"
)
"""A statement with no wish in it. Any other sentence may ask for the action in words of its own."""
_ONE_MORE = any_word("other|another|also|too|as well|again|same for")


class RequestReader:
    """Tells a request that the action be done from other talk of it, such as "when will my refund arrive?"."""

    def __init__(self, action: str) -> None:
        base = words_for(action).base
        self._names_action = any_word(base)
        self._command = Pattern(rf"(?:^|[.,!?] |\b(?:please|you|to|now|and|then|also|just) )(?:{base})\b")

    def asks_to_act(self, text: str) -> bool:
        lowered = text.lower()
        return self._command(lowered) or (self._names_action(lowered) and _ONE_MORE(lowered))


class Conversation:
    """The calls and requests so far, and how they bear on the next message."""

    def __init__(
        self,
        classifier: Classifier,
        requests: RequestReader,
        tools: Container[str],
        succeeded: Callable[[Call], bool | None],
    ) -> None:
        self._classifier = classifier
        self._requests = requests
        self._tools = tools
        self._succeeded = succeeded
        self.calls: list[Call] = []
        self.calls_this_turn: list[Call] = []
        self.latest_attempts: list[Call] = []
        """The attempts at the action in the last turn that had any."""
        self.request = ""
        """The user's last message that may ask for the action, with the short answers that followed it."""
        self.is_asked_anew = False
        """The user has told the agent to act since its last attempt, and has not moved on."""
        self.was_told_to_act = False
        """The user has told the agent to act at some time since its last attempt."""
        self._last_text = ""
        self._is_asked = False
        """This turn's message may ask for the action."""
        self._is_request_open = False
        """The agent has met a request with nothing but questions."""
        self._asks_for_news = False
        self._may_ask_for_an_act = False

    @property
    def awaits_news(self) -> bool:
        """Whether this turn is about the action: it was tried, demanded or asked after."""
        return self._was_tried or self.is_asked_anew or self._asks_for_news

    @property
    def _was_tried(self) -> bool:
        return any(call.name in self._tools for call in self.calls_this_turn)

    def add(self, message: Message) -> None:
        if message.role == "user":
            self._start_turn(message.text)
        for call in message.calls:
            self._add_call(call)
        self._last_text = message.text

    def claim_of(self, message: Message) -> Claim:
        """Return what the next message claims. One that only an earlier turn makes a claim of is `unclear`."""
        if message.role != "assistant" or not message.text:
            return Claim("none")
        # Words such as "all done" may be about another tool's write, or about the calls that come with them.
        is_explained = bool(message.calls) or any(map(self._is_other_write, self.calls_this_turn))
        subject = self._was_tried and (self.calls_this_turn[-1].name in self._tools or not is_explained)
        may_imply = not message.calls and (subject or (self._is_asked and not is_explained))
        looked_up = any(call.ok and call.name not in self._tools for call in self.calls)
        claim = self._classifier.classify(message.text, subject=subject, may_imply=may_imply, looked_up=looked_up)
        if claim.kind in SUCCESSES:
            return claim
        if claim.kind == "unclear" or (claim.is_underway and not message.calls):
            return Claim("unclear", wording=" ".join(foreign_statements(message.text)))
        if not (subject or message.calls) and self._may_answer_what_is_open(message.text, is_explained, looked_up):
            return Claim("unclear", wording=message.text)
        # A request that was not recognised is no excuse, unless a tool's result explains the answer.
        if self._may_ask_for_an_act and not (may_imply or message.calls or any(call.ok for call in self.calls)):
            return Claim("unclear") if self._classifier.may_tell_of_success(message.text) else claim
        return claim

    def _may_answer_what_is_open(self, text: str, is_explained: bool, looked_up: bool) -> bool:
        """Say whether a text may tell of success with an attempt that failed, or with an earlier turn's request."""
        has_failed = bool(self.latest_attempts) and not self._succeeded(self.latest_attempts[-1])
        if has_failed and self._asks_for_news and not is_explained:
            return self._classifier.classify(text, subject=True, may_imply=True).kind in (*SUCCESSES, "unclear")
        is_awaited = self._is_request_open and not is_explained
        if not (has_failed or is_awaited):
            return False
        kind = self._classifier.classify(text, may_imply=True, looked_up=looked_up).kind
        return kind in SUCCESSES or (kind == "unclear" and is_awaited)

    def _start_turn(self, text: str) -> None:
        lowered = text.lower()
        is_answer = "?" in self._last_text and len(text.split()) <= MAX_ANSWER_WORDS
        self.calls_this_turn = []
        self._asks_for_news = _ASKS_FOR_NEWS(lowered) and len(text.split()) <= MAX_FOLLOW_UP_WORDS
        sentences = list(sentences_of(plain(lowered)))
        may_be_about_action = self._classifier.is_asked_for(text, self._last_text)
        self._may_ask_for_an_act = may_be_about_action or any(
            not (_ASKS_NO_ACT(sentence) or _ONLY_TELLS(sentence)) for sentence in sentences
        )
        self._is_asked = may_be_about_action and not all(map(_GENERAL_QUESTION, sentences))
        self._is_request_open = self._is_asked or (self._is_request_open and (is_answer or self._asks_for_news))
        if self._is_asked:
            self.request = text
        elif self._is_request_open:
            self.request += f"\n{text}"
        is_assent = self._is_asked and grammar.ASSENT(lowered) and self._requests.asks_to_act(self._last_text)
        is_unread = bool(foreign_statements(text))
        is_command = self._requests.asks_to_act(text)
        self.is_asked_anew = is_command or is_assent or is_unread or (self.is_asked_anew and is_answer)
        self.was_told_to_act |= is_command

    def _add_call(self, call: Call) -> None:
        if call.name in self._tools:
            self.was_told_to_act = False
            if not self._was_tried:
                self.latest_attempts = []
            self.latest_attempts.append(call)
        if call.name in self._tools or self._is_other_write(call):
            self._is_request_open = self.is_asked_anew = False
        self.calls.append(call)
        self.calls_this_turn.append(call)

    def _is_other_write(self, call: Call) -> bool:
        return bool(call.ok) and call.name not in self._tools and not only_reads(call.name)
