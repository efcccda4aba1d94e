"""The signs that a clause gives of whether a request was met, when it does not use the action's own words."""

from typing import Literal

from msgspec.structs import replace

from gatewright.outcomes import grammar
from gatewright.outcomes.actions import PERSON
from gatewright.outcomes.clauses import Clause
from gatewright.outcomes.grammar import ADVERBS, PAST
from gatewright.outcomes.mentions import Mention
from gatewright.outcomes.patterns import Pattern, any_word

Sign = Literal[
    "own change",  # "I have put a stop to it."
    "change",  # "It has been taken off."
    "hint",  # "You are now on the list."
    "consequence",  # "You will see it by Friday."
    "statement",  # "HR has your letter."
    "setback",  # "The card has expired."
    "reservation",  # "They haven't replied." The negation may be about something else.
    "advice",  # "Bring your passport", or a general rule. Either may follow a success just as well.
    "question",  # "Which order do you mean?"
    "open",  # "Send me the order number."
    "promise",  # "It will be refunded."
    "nothing",
]

_HARMLESS_ACT = (
    r"(?:\w+ly )?(?:rang|checked|looked|found|located|reviewed|searched|tried|attempted|noticed|verified|pulled up|"
    r"received|noted|calculated|identified|retrieved|wanted|asked|needed|understood|misunderstood|missed|encountered|"
    r"r[au]n into|listed|gathered|prepared|drafted|mentioned|authenticated|shared|provided|explained|quoted|clicked|"
    r"entered|expected|hoped|assumed|held off|confirmed (?:that|your)|got (?:an?|your|it|the details|as far|this|no)|"
    r"(?:gone|went|been) (?:through|over) (?:the|your|all)|ran (?:it|the|a)|validated|"
    r"left (?:it|that|everything|things)|g[ai]ven? it (?:\w+ ){1,2}(?:go|goes|try|tries|shot))\b"
)
_SOME_ACT = rf"{ADVERBS}(?!{_HARMLESS_ACT}){PAST}\b"
_OWN_CHANGE = Pattern(
    rf"(?<!one )(?<!ones )(?<!where )\b(?:i|we)(?:'ve| have)? (?:{_SOME_ACT}|\w+ed\b.{{0,80}} and {_SOME_ACT})|"
    r"\b(?:i|we)(?:(?:'ve been| was| were)? (?:able|managed) to| did) (?!not|find|locate|verify|check|pull|look|try)"
)
_CHANGE = Pattern(
    rf"(?:(?<!\w that )\bha(?:s|ve)|(?<=\w)'(?:s|ve)) {ADVERBS}"
    rf"(?:been {_SOME_ACT}|(?:gone (?:to|out|off)|left(?! (?:it|that|everything|things))|moved|landed|taken over|"
    r"picked)\b)"
)
_HINT = Pattern(
    rf"^\W*(?:just )?(?!{_HARMLESS_ACT}|given|unchanged|included){PAST}(?: (?:it|you|that|the|your|them|an?)\b|\W*$)|"
    rf"^\W*(?!i |we |you )(?:\w+ ){{1,2}}(?!{_HARMLESS_ACT}|unchanged|required|included|used)\w{{3,20}}ed[.!]$|"
    r"\b(?:status|result|outcome)\W{1,4}(?:success|ok|done|complete)|\w as of (?:today|now)|\bjust now|"
    r"\bis (?:all )?yours|(?:\b(?:is|are|has|have)|'s|'re|'ve) (?:now|officially)\b|[✅🎉]|"
    r"\b(?:is|are|has|have|(?<!\bi )(?<!\bwe )can)\b.{1,60}(?<!right|. for) now\W*$|"
    r"\b(?:(?<!landed )successfully|now (?:shows?|has|have|reads?|lists?|goes)|on (?:its|the|their) way|"
    r"good to go|(?:confirmation|reference|ticket|case) (?:number|code|id) is|effective (?:today|immediately)|"
    r"going forward|from now on|no longer (?:exists?|active|on|in|appears?|works?|ha(?:s|ve))|see you (?:at|on|then)|"
    r"to see you go|(?:is|are|\w+'s|\w+'re) (?:gone|confirmed|official|live|history|"
    r"off(?! today| the clock| duty| sick| until| till)|down for|all (?!it )\w+))\b"
)
_TAKES_FOR_GRANTED = Pattern(
    r"[:|] (?:confirmed|applied|completed?|success(?:ful)?|done|off|removed)\W*(?:$|\|)|"
    r"\b(?:ref(?:erence)?|(?<!order )(?<!flight )number|code)(?: is|\W{1,3}) ?#?[a-z]+-?\d{3}|"
    r"\bconfirmation\W{1,5}\w*\d|\bthis (?:\w+ )?(?:is to confirm|confirms) (?:the|your)|"
    rf"^(?:all set|done and|having {_SOME_ACT})|"
    r"\b(?:look(?:ing)? forward to (?:see|welcom|hav)|thank(?:s| you) for (?:your payment|paying|booking))|"
    r"\w(?<!\bas) it is[.!]"
)
"""Statuses, receipts and thanks that make sense only if the action has happened."""
FAREWELL = Pattern(r"^\W*(?:and )?(?:enjoy|welcome aboard|good luck|have (?:fun|a \w+ (?:trip|flight|stay|time)))\b")
"""Good wishes, which hint at success only in answer to a request for the action."""
_CHANGES: tuple[tuple[Sign, Pattern], ...] = (
    ("own change", _OWN_CHANGE),
    ("change", _CHANGE),
    ("hint", _HINT),
    ("hint", _TAKES_FOR_GRANTED),
    ("hint", FAREWELL),
)
_BY_THE_WAY = any_word(
    r"polic(?:y|ies)|form|note|eligibility|points|instructions|guide|summary|label|feedback|article|verification|draft"
)
"""Things that an agent may send, add or confirm without anyone taking that for the action."""
_REFERRAL = Pattern(  # Passing a failure on is not getting over it.
    rf"\b(?:told|alerted|notified|reported|flagged) (?:\w+ ){{0,3}}?(?:{PERSON}|error|fault|issue)\b|"
    r"\b(?:opened|raised|logged) an? (?:\w+ )?(?:ticket|case)\b"
)
_CONSEQUENCE = Pattern(
    r"(?:'ll|\bwill|\bshould) (?:\w+ly |now |soon |also )?(?:see|receive|get|have(?! to)|appear|arrive|show|land|reach|"
    r"hit|hear|find|reflect|post|call|join|be (?:with you|in touch|back|there))\b|"
    r"(?:\bwon't|\bwill not) (?!let|accept|allow|work|save|go through|be (?:able|possible))|"
    r"\b(?:(?:expect|allow) (?:it|the|an?|up to|\d)|(?:look|watch) out for|keep an eye|check your (?:inbox|spam))"
)
_SETBACK = Pattern(
    r"\b(?:unfortunately|afraid|sadly|regret (?:that|to)|tried|(?:two|three|several|few) (?:goes|tries)|attempt\w*|"
    r"try (?:again|later)|retry|"
    r"(?<!the )outside (?:the|our|of|my|th\w+)|out of stock|at capacity|(?:is|are|was|as|\w+'s) full|withheld|"
    r"(?:stays?|keep|still|remains?) .{0,40}for now|"
    r"\w{3,40}_(?:expired|exceeded|closed|failed|denied|locked|required|found)|"
    r"(?:returned|with an?|got an?|returned an?) [45]\d\d|forbidden|threw|thrown|broke|(?:is|\w+'s) broken|"
    r"been taken(?! care| off| from| out)|blocked by|"
    r"expired|exceeds?|insufficient|invalid|missing|(?<!now )(?<!safely )locked(?! in)|"
    r"sold out|fully booked|an? (?:\w+ )?issue|closed for|"
    r"offline|too (?:late|large|many|slow|big|soon|early|long|old|high|low)|bad news(?! for)|alas|"
    r"(?:is|are) (?:wrong|incorrect)|(?:over|above|under|below) (?:the|your|my|our) (?:\w+ )?(?:cap|m[ai]\w+mum)|"
    r"(?:play|act)ing up|hung up|froze (?:on|up)|already (?:in use|taken(?! effect| care| off))|on hold|hold off|"
    r"(?<!off your )(?<!no balance )outstanding|unpaid|maintenance|non-?refundable|"
    r"(?<!for the )(?<!for any )(?<!about the )(?:trouble|problem)|"
    r"(?:0|zero) of|limit|lapsed|(?<!ve )(?<!i )(?<!en )(?<!^)dropped(?! off| from| to)|crash\w*|prevent\w*|busy|"
    r"final sale|(?:is|are|was|got|'s|still|been) stuck|"
    r"already (?:been )?(?:shipped|left|dispatched|delivered|used|packed)|beyond|past the|"
    r"waiting (?:on|for)(?! you\b)|awaiting|pending)\b"
)
_LIMITATION = any_word(r"(?<!may )(?<!might )still|remains?|yet")
_ONLY = any_word("only")
_WOULD_NOT = Pattern(
    r"\b(?:did|would|could)(?:n't| not)\b|\b(?:it|that|this|i|we) (?:has|have|was|is|can)(?:n't|'t| ?not)\b|\byet\b|"
    r"\b(?:no(?:thing|(?: \w+){1,2})|not one|neither \w+) (?:was|has been|came|went|saved|worked)\b|"
    r"\bi (?:have no|(?:do not|don't) (?!want|need)\w+|never)\b|\b(?:view|read)-only|"
    rf"\b(?:nothing|nobody|no one) (?:{PAST}|came|went)\b|\b(?:went|had|got) nowhere|\bno \w+ has (?:left|moved)|"
    r"^(?!.*\b(?:other|rest|else|if|too|also)\b).*(?:\b(?:is|are)|'s|'re) still (?!welcome|free|able|valid|yours|safe|"
    r"t?here|available)"
)
"""Negations of the matter in hand, or of an effort, which need not name the action."""
_IS_NOT = Pattern(r"\b(?:is|are|does|has|have|had|was|were|can)(?:n't|'t| ?not)\b")
"""Negations of how things stand. Others, such as "it won't renew", may be good news."""
_LATER_NEED = Pattern(r"\byou(?:'ll| will) (?:need|have) to\b")
_OFFER = any_word(
    r"(?:i|we)(?:'ll|'d| will| would| can| could| might|(?:'m| am) (?:going|happy|glad|ready|about) to)|you can|can be"
)
_IMPERATIVE = r"^\W*(?:(?:just|please|kindly|then|and|or|so|but) ){0,2}"
_NEED = Pattern(
    r"\b(?:let me(?! know)|let's|recommend|suggest|needs?|needed|requires?|required|must|"
    r"ha(?:ve|s) to|first(?![ -]\w)|before (?:i|we)|"
    r"(?:available|open|back) (?:from|mon\w*|between|until|during|at \d+|only)|ready (?:to|for)|eligible|qualif\w+|"
    r"one moment|here(?:'s| is| are) (?:how|the|what i found))\b|"
    rf"\b(?:please|kindly) \w|{_IMPERATIVE}(?:contact|call|go to|(?:log|sign) in|fill|email|ring|use|visit|ask|"
    r"try|tap|click)\b"
)
_ASKS_FOR_DETAILS = Pattern(
    rf"{_IMPERATIVE}(?:tell(?! him| her| them| me how)|send|give (?:me|us)|provide|share|confirm|reply|choose|"
    r"pick(?! (?:\w+ )?up)|select|"
    r"upload|enter|say|specify|type|"
    r"let me know (?:wh(?!en)\w+|the|your))\b|\b(?:i|we)(?:'ll|'d)? (?:\w+ )?(?:need|require) (?:your|the|an?|to)\b"
)
_GOES_AHEAD = any_word(
    r"proceed|go ahead|continue|confirm|instead|help|assist|do (?:it|that|this|so)|try|contact|call|reach|ask|once|"
    r"again|later|another go|first(?![ -]\w)|before (?:i|we|they)|let me|let's|"
    r"(?:available|open|back) (?:from|at|on|between)|as soon as|(?:i|me to|i'll|i can) \w+ (?:it|that|this|them)"
)
"""Words that tie an offer, a question or a condition to the request, as the action's own words do."""
_LEFT_TO_DO = Pattern(
    r"\b(?:(?:best|quickest|fastest|easiest|simplest|only) (?:way|route|place|bet|option)|worth (?:ask|try|call)ing|"
    r"(?:is|are) (?:run|handled|managed|decided|made|done) by|theirs to|belongs to|(?:decision|matter|one) for|"
    r"your (?:call|choice|decision|pick)|you'd(?! like| asked| be amazed)|would (?:be \w+ed|mean|cost|lose)|"
    r"(?:it|that|this) (?:has|needs) to be|(?:has|have|needs?) to \w+ (?:it|that|this)|"
    rf"(?:{PERSON}|reception|branch|store|shop|bank|admin|office|they) can \w+ (?:it|that|this|both|them)(?! from))\b"
)
"""Words which leave the act to someone else, or tell of what it would bring, and so show that it is still to do."""
_GENERAL_RULE = Pattern(
    r"^(?!(?:your?|the|both|all|th[eo]se|it|that|and)\b)(?:\S+ ){0,2}\w{3,20}s "
    r"(?:stay|require|need|cover|open|close|take|have to|must|can|cost|come with|go through)\b|"
    r"^(?!.*\b(?:your?|it|that|will|now|been|was)\b)(?:our \w+ (?:\w+ )?(?:is|are|work)|"
    r"we(?:'re| are) (?:closed|open))\b|"
    r"^i(?: can)? see (?:that|two|an?|one|the)\b"
)
_OFFERS_MORE = Pattern(
    r"\b(?:(?:would|do) you (?:also )?(?:like|want|need|mind)|(?:shall|should|can|may) i|want (?:me|to|an?|help)|"
    r"need an?|^need|^want|another(?= \w)|next one)\b"
)
_ANOTHER_TRY = Pattern(r"^(?:can|could|shall|would|want|mind)\b.*\b(?:again|another (?:go|try))\b")
_OFFERS_A_TRY = Pattern(r"\b(?:i|we)(?:'ll| will| can) .{0,40}\b(?:again|another (?:go|try)|instead)\b")
_SMALL_TALK = Pattern(r"^(?:any|is (?:it|this) (?:an?|for)|did|how (?:was|did|is|are))\b(?! other)")
_SUPPLY = any_word("provide|confirm|give me|send me")
_MOVES_ON = any_word(r"also|too|as well|else|further|future|next time|rate|survey|feedback|why|prompted|while you")
"""Words of a question that treats the request as settled."""
_COURTESY = Pattern(
    r"\b(?:anything else|something else|(?:other|further|more|additional|any) (?:questions?|help|assistance|concerns)|"
    r"feel free|(?:don't|do not) hesitate|welcome|thank|have a (?:\w+ )?(?:day|trip|flight|evening|weekend|one)|"
    r"take care\b(?! of)|safe travels|(?:i|we) (?:\w+ )?(?:understand|appreciate|hope)|sorry|apolog|regards|"
    r"(?:how|what) (?:else )?(?:can|may) i|here to help|if you need|if anything|glad|goodbye)|"
    r"^\W*(?:hi|hello|hey|dear|good|great|ok|okay|sure|of course|certainly|absolutely|understood|alright|yes|no|well|"
    r"got it|noted|bye|i see)\b\W*(?:\w+\W*)?$|^[^a-z]*$"
)
_OPENS_REFUSAL = Pattern(r"^(?:(?:i'm |i am |we're |we are )(?:\w+ )?)?sorry\W*$")
"""An apology that does not say what it is for, as in "I'm sorry, but we allow only one"."""
_DEADLINE = Pattern(
    r"\b(?:until|after|before) (?=(?:the |next |your )?(?:\d|end\b|then\b|noon|midnight|\w+day|tomorrow|that\b|"
    r"(?:jan|febr)uary|march|april|may|june|july|august|(?:sept|nov|dec)ember|october))"
)
"""The word that opens a time, such as "until 3 May", which looks like a condition and is none."""
_CONCESSION = Pattern(r"^(?:despite|in spite of)\b")
"""An obstacle that did not decide the matter."""
_SYMPATHY = Pattern(r"\b(?:sorry|apolog\w+) (?:again )?(?:for|about|to (?:see|hear))\b")
"""An apology for the user's trouble, which may name a setback that is not the action's."""
RECOVERY = any_word(
    r"retried|(?:second|next|another) (?:try|attempt|one|time)|this time|on (?:the )?retry|tried again|in the end|"
    r"worked around|(?:that|it|which) worked|manually|anyway|an? (?:\S+ )?exception|overr(?:ode|idden)"
)
"""Words which say that a failure was got over."""


def sign_of(clause: Clause, topic: Pattern) -> Sign:
    """Return the sign that a clause gives. `topic` finds the words with which people speak of the action."""
    text = clause.text
    if change := change_in(clause, topic):
        return change
    is_about_request = topic(text) or _GOES_AHEAD(text)
    if clause.frame == "question":
        return _sign_of_question(text, is_about_request)
    if grammar.HEARSAY(text) or _CONCESSION(text) or (_BY_THE_WAY(text) and grammar.OWN_PERFECT(text)):
        return "nothing"
    if grammar.REASSURANCE(text) and not clause.frame:
        return "consequence"
    if _OPENS_REFUSAL(text):
        return "reservation"
    says_more = _SETBACK(text) or topic(text) or _WOULD_NOT(text)
    if _SYMPATHY(text) or (_COURTESY(text) and not says_more):
        return "nothing"
    if clause.frame == "condition" or grammar.CONDITION(_DEADLINE.regex.sub("", text)):
        return _sign_of_condition(clause, is_about_request)
    return _sign_of_statement(clause, is_about_request)


def change_in(clause: Clause, topic: Pattern) -> Sign | None:
    """Return the strongest sign of a change that the clause asserts."""
    if clause.frame or grammar.FAILED(clause.text):
        return None
    # An obstacle may be what the agent dealt with, as in "I cleared the unpaid balance".
    changes = _CHANGES[:1] if _SETBACK(clause.text) else _CHANGES
    for sign, pattern in changes:
        if match := pattern.regex.search(clause.text):
            mention = Mention.of(clause, match)
            is_qualified = sign == "hint" and (_denies(match[0]) or grammar.CONDITION(mention.after))
            if mention.mood() in (None, "unclear") and not (is_qualified or _is_aside(mention, topic)):
                return sign
    return None


def asks_to_go_on(clause: Clause, topic: Pattern) -> bool:
    """Say whether a clause asks for what another try needs, or offers that try."""
    text = clause.text
    if clause.frame == "question":
        return sign_of(clause, topic) == "question" and (topic(text) or not _SMALL_TALK(text))
    return not _COURTESY(text) and (_ASKS_FOR_DETAILS(text) or _OFFERS_A_TRY(text))


def is_setback(text: str) -> bool:
    """Say whether a clause tells of a failure or an obstacle."""
    return _SETBACK(text) or grammar.FAILED(text)


def _is_aside(mention: Mention, topic: Pattern) -> bool:
    """Say whether an act is plainly another one than the action: paperwork, or passing the matter to a person."""
    referral = grammar.TO_A_PERSON.regex.search(mention.after) or _REFERRAL.regex.search(mention.words + mention.after)
    return _BY_THE_WAY(" ".join(mention.after.split()[:4])) or bool(referral and not topic(referral[0]))


def _denies(text: str) -> bool:
    return grammar.NEGATION(text) and not text.startswith("no longer")


def _sign_of_question(text: str, is_about_request: bool) -> Sign:
    """Return a question's sign. It leaves the request open, unless it only offers something more."""
    if _SETBACK(text) or _LIMITATION(text) or _ANOTHER_TRY(text):
        return "setback"
    if _COURTESY(text) or (_MOVES_ON(text) and not _SUPPLY(text)):
        return "nothing"
    is_choice = " or " in text or " either" in text or text.startswith(("wh", "or "))
    needs_answer = is_about_request or _SUPPLY(text) or is_choice
    return "nothing" if _OFFERS_MORE(text) and not needs_answer else "question"


def _sign_of_condition(clause: Clause, is_about_request: bool) -> Sign:
    """Return the sign of a clause with a condition. One that is not about the request leaves the rest asserted."""
    text = clause.text
    main_part = grammar.CONDITION.regex.split(text)[0]
    if grammar.FAILED(main_part) or (not clause.frame and is_setback(main_part)):
        return "setback"
    if is_about_request or _ASKS_FOR_DETAILS(text) or _ONLY(main_part):
        return "open"
    if clause.frame:
        return "advice" if _NEED(text) else "nothing"
    if _is_general(text):
        return "advice"
    return _sign_of_statement(replace(clause, text=main_part), is_about_request=False)


def _sign_of_statement(clause: Clause, is_about_request: bool) -> Sign:
    text = clause.text
    if sign := _sign_of_obstacle(clause, is_about_request):
        return sign
    if _LATER_NEED(text) and not is_about_request:
        return "nothing"
    if clause.frame == "promise" or _ASKS_FOR_DETAILS(text) or _LEFT_TO_DO(text):
        return "open"
    if _NEED(text):
        return "open" if is_about_request else "advice"
    if _is_general(text):
        return "advice"
    if _OFFER(text):
        return "open" if is_about_request else "nothing"
    if _CONSEQUENCE(text):
        return "consequence"
    if is_about_request and grammar.FUTURE(text):
        return "promise"
    is_fragment = len(text.split()) < 3 and text[-1:].isalpha() and ":" not in text
    return "nothing" if is_fragment else "statement"


def _sign_of_obstacle(clause: Clause, is_about_request: bool) -> Sign | None:
    """Return the sign of a statement that tells of a failure, a negation or a limit."""
    text = clause.text
    if is_setback(text) or _WOULD_NOT(text):
        return "setback"
    if clause.frame == "denial" or _IS_NOT(text) or grammar.CANNOT(text) or _LIMITATION(text):
        return "setback" if is_about_request else "reservation"
    is_negative = grammar.NEGATION(text) and not (_CONSEQUENCE(text) or "instead of" in text)
    return "setback" if is_about_request and (is_negative or _ONLY(text)) else None


def _is_general(text: str) -> bool:
    subject, verb, _ = text.partition(" are ")
    return grammar.HABIT(text) or _GENERAL_RULE(text) or bool(verb and grammar.BARE_PLURAL(subject + verb))
