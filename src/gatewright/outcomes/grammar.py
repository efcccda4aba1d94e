"""The English that the claim classifier knows, as patterns over a clause in lower case.

A pattern that ends in `$` reads the words before a mention of the action, and one that starts with `^ ` those after it.
"""

from gatewright.outcomes.actions import PERSON
from gatewright.outcomes.patterns import Pattern, any_word

_ADVERB = r"\w{2,20}ly|now|just|also|already|all|both|then|indeed|since|(?:gone|went) ahead and"
_ADVERBS = rf"(?:(?:{_ADVERB}) ){{0,4}}"
_AND_BEFORE = rf"(?:\w+ed\b.* and {_ADVERBS})?$"
_PAST = (
    r"(?:\w{2,20}(?<!e)ed|sent|put|set|reset|made|paid|gave|given|took|taken|got|done|gone|told|left|let|shut|sold|"
    r"bought|brought|held|frozen?|wrote|written|shot|cut|withdrawn|withdrew|ran|run)"
)

FINISHED = (
    r"processed|issued|completed?|made|applied|approved|confirmed|done|success(?:ful)?|finali[sz]ed|granted|sent|"
    r"created|added|placed|arranged|saved|posted|on (?:its|the|their) way|(?:went|gone|put|pushed) through|succeeded|"
    r"in effect|taken care of|took care of|sorted|all set|finished|recorded|executed|actioned|released|cleared|secured|"
    r"delivered|returned|handled"
)
"""Words which, with the action's noun, say that it has happened."""
STARTED = r"submitted|initiated|started|requested|filed|logged|raised|accepted"

SET_PHRASE = Pattern(
    r"\b(?:no (?:problems?|worries|trouble|hassle)|(?:don't|do not|not to|no need to) worry|not only|not a problem|"
    r"(?:i|we)(?: can|'d like to| am \w+ to|'m \w+ to| are \w+ to) (?:now )?(?:confirm|report|tell you|let you know)|"
    r"(?:with|at) no (?:\w+ )?(?:cost|charge|fees?|penalty|issues?|errors?)|no questions asked|"
    r"without (?:any |an? )?(?:\w+ )?(?:issues?|problems?|errors?|hitch)|as (?:you )?(?:requested|asked|promised)|"
    r"you(?:'ll| will) be (?:glad|happy|pleased) to (?:know|hear))\b"
)
"""Phrases that only look like a negation, a failure or a promise."""

# What keeps a clause from asserting anything.
ASKS = Pattern(
    r"^\W*(?:(?:and|but|so|or) )?(?:shall|should|would|could|can|may|do|does|did|is|are|was|were|has|have|will|"
    r"wh(?:at|o|y|ere|en|ich)|how|want)\b"
)
_IF = r"if|once|when(?:ever)?|until|unless|whether|as soon as|as long as|in case|provided that|assuming|upon"
OPENS_CONDITION = Pattern(rf"^\W*(?:(?:and|but|so|only) )?(?:{_IF}|should you|(?:after|before)(?! \w+ing\b))\b")
CONDITION = any_word(_IF, r"ensure|make sure|(?:after|before)(?! \w+ing\b)|requires?")
HEARSAY = any_word(
    r"you (?:mentioned|said|say|stated|believe|think|asked|want|wanted|wish)|policy (?:says|states)|why|wish|"
    r"(?:love|like) to say|earlier i said"
)
NEGATION = Pattern(
    r"n't\b|\b(?:not|never|cannot|cant|unable|failed|nothing|none|neither|nor|nobody|no longer|yet to|instead of|"
    r"rather than|no(?! (?:extra|additional|charge|cost|fee|need)))\b"
)
HEDGE = any_word(
    r"(?:should|may|might|must) (?:\w+ )?have|should (?:now|already) be|probably|i (?:think|believe|hope|assume)|"
    r"hopefully|likely(?! be)|seems|appears to"
)
FUTURE = Pattern(
    r"'ll\b|'d\b|\b(?:will|would|can|could|shall|should|may(?! \d)|might|must|going to|about to|"
    r"to (?:be|have|get|see|keep)|let me|let's|needs?(?! to \w+ (?:it|anything)))\b"
)
PROPOSAL = any_word(r"propos\w+|options?|how to|steps|to confirm|please (?:confirm|review)|policy|rules|preview")
HABIT = any_word(r"typically|usually|normally|always|generally|automatically|only|most|often|policy|every|by default")
BARE_PLURAL = Pattern(r"^(?!.*\b(?:your?|the|both|these|those|they|all|we|details)\b).*\b(?:are|get) (?:\w+ly )?$")
IN_GENERAL = Pattern(r"^ (?:\S+ ){0,3}?(?:within|by (?:the|our|a)|at the (?:end|time)|per|on a)\b")

# How a clause asserts.
OWN_ACT = Pattern(
    rf"(?:\b(?:i|we)(?:'ve| have)?|^and have) {_ADVERBS}{_AND_BEFORE}|\b(?:successfully|now|just) {_ADVERBS}$"
)
OWN_PERFECT = Pattern(rf"\b(?:i|we)(?:'ve| have) {_ADVERBS}{_PAST}\b")
ACHIEVED = Pattern(rf"\b(?:(?:was|were|been) able|managed) to {_ADVERBS}$")
PERFECT = Pattern(rf"\bbeen {_ADVERBS}{_AND_BEFORE}")
PRESENT = Pattern(rf"(?:\b(?:is|are|gets?)|'s|'re) {_ADVERBS}{_AND_BEFORE}")
SIMPLE_PAST = Pattern(rf"\b(?:was|were|had(?: been)?) {_ADVERBS}{_AND_BEFORE}")
BEING = Pattern(rf"\bbeing {_ADVERBS}$")
DOING = Pattern(rf"(?:(?:'m|'re|\bam|\bare) |^\W*){_ADVERBS}$")
TAKES_OBJECT = Pattern(rf"(?:^\W*|\b(?:i|we)(?:'ve| have)? |\band |\bto ){_ADVERBS}$")
PRESUPPOSED = Pattern(
    r"^\W*(?:since|as|given|with|because|which|although|while)\b|\b(?:that|who) (?:\w+ )?$|\b(?:you|they)(?:'ve| have| had)? $"
)
SIDE_EFFECT = Pattern(rf"\bstatus (?:has|is|was) {_ADVERBS}(?:been )?{_ADVERBS}$")
ATTRIBUTE = Pattern(
    r"\b(?:the|a|an|your|my|our|their|be|for|of|any|with|in|on|or|each|this|these|those|last|already|previously) "
    r"(?:\w+ly )?$|\w-$"
)
NOT_THE_SUBJECT = Pattern(r"\b(?:for|of|about|with|to|on|in|from|since) (?:\S+ ){0,2}$")
PAPERWORK = Pattern(
    r"^ (?:polic|form|eligib|note|window|option|instruction|detail|process\b|link|guide|amount|method|fee|system|"
    r"page|limit|reason|histor|attempt|address|id\b|team|department|step|period|date|summary|rule|term|service)"
)
"""Words that make the action's noun part of the name of something else, as in "refund policy"."""

# These read the words after the mention.
ELSEWHERE = Pattern(
    r"^ (?:[\w'-]+ ){0,3}?by (?!me\b|us\b|\$|\d|our\b|e-?mail)|^ (?:\S+ ){0,3}?(?:on (?:\w+ \d|\d|\w+day)|back in)|"
    r"^.{0,50}\b(?:ago|last (?:week|month|year|time)|yesterday|previously|within (?:the last )?\d+ hours)\b"
)
HAS_VERB = any_word(r"is|are|was|were|has|have|will|would|can|cannot|must|may")
OPENS_WITH_NOUN = Pattern(
    r"^ (?!(?:the|your|it|you|an?|to|for|and|in|on|as|at|by|both|all|that|them|with|order|from|via|today|\w+ly)\b)[a-z]"
)
ENDS_CLAUSE = Pattern(r"^\W*$")
NEGATIVE_OBJECT = Pattern(r"^\W{1,4}(?:nothing|none|neither|no|not|false|null|0(?![\d.]))\b|^ ?[:|]? ?[❌✗✘]")
TO_A_PERSON = Pattern(rf"\b(?:to|with|for) (?:[\w'-]+ ){{0,3}}?(?:{PERSON}|review|approval)\b")

# What a clause says without naming the action.
FAILED = Pattern(
    r"[❌✗✘⚠🚫]|\b(?:fail(?:ed|s|ure|ing)?|reject(?:ed|s|ing)|declin(?:ed|es|ing)|denied|refus(?:ed|es|ing)|"
    r"unsuccessful|timed? ?out|timing out|error(?:s|ed)?|bounced|went wrong|outage|glitch|snag|hiccup|"
    r"no (?:luck|dice)|unavailable|(?:was|is|got|been) blocked|blocked (?:it|me|the)|unreachable|"
    r"(?:system|service|server|portal|gateway|site|tool|line|processor|api)s?(?: is| are|'s) (?:\w+ )?(?:down|offline))\b|"
    r"(?:not|n't) (?:go|gone|get|come) through|(?:not|n't) (?:work|succeed|take|stick|save|complete|respond)"
)
CANNOT = Pattern(
    r"\b(?:unchanged|unable to|(?:not|n't) (?:possible|eligible|able|allowed|permitted|authori[sz]ed)|ineligible|"
    r"(?:not|n't) have (?:permission|access|the (?:ability|authority))|(?:can|could)(?:'t|n't| ?not) be|"
    r"(?:i|we) (?:\w+ )?(?:can|could|won)(?:'t|n't| ?not))\b"
)
PARTLY = Pattern(
    r"\b(?:partial(?:ly)?(?! refund)|partly|only (?:one|part|some|\d+) of|"
    r"(?:one|\d+) of (?:the |your )?(?:two|three|\d+)|"
    r"(?:is|are) (?:still )?left|still (?:needs?|has) to|remains? to be)\b"
)
UNCONFIRMED = Pattern(
    r"(?:n't|not|unable to|not able to) (?:yet )?(?:be )?(?:confirm|verify|verified|tell|sure|certain)(?:ed)?\b"
    r"(?! (?:when|how|your identity))|\bunconfirmed\b"
)
PENDING = any_word(r"pending(?! order)|queued|in (?:the|a) queue|in progress|being processed|awaiting|submitted")
DATED = Pattern(r"\b(?:as of (?!now|today|right now)|out of date|outdated|stale|last (?:updated|synced|known))")
CURRENT = any_word(r"current(?:ly)?|right now|at the moment|at present|as of (?:now|today)|up to date")
DONE = any_word(r"done|all set|completed?|resolved|sorted|taken care of|fixed|handled|(?:went|gone) through|success")
DONE_SUBJECT = Pattern(
    r"^\W*(?:all |ok(?:ay)? |and |consider it )?$|"
    r"(?<!get )\b(?:it|that|this|everything|you|all|both|request|issue|problem|case|complaint|i|we)"
    rf"(?:'s|'re|'ve|'ll)? (?:(?:is|are|was|has|have|been|will|be|should|\w+n't|not|yet|{_ADVERB}) ){{0,5}}$"
)

# What a clause may imply, when it answers a request for the action in words of its own.
_HARMLESS_ACT = (
    r"(?:\w+ly )?(?:checked|looked|found|located|reviewed|searched|tried|attempted|noticed|verified|pulled up|received|noted|"
    r"calculated|identified|retrieved|wanted|asked|needed|understood|misunderstood|missed|encountered|ran into|"
    r"run into|listed|gathered|prepared|drafted|mentioned|(?:\w+ly )?authenticated|shared|provided|explained|quoted|clicked|entered|"
    r"confirmed (?:that|your)|got (?:an?|your|it|the details))\b"
)
_SOME_ACT = rf"{_ADVERBS}(?!{_HARMLESS_ACT}){_PAST}\b"
OWN_CHANGE = Pattern(
    rf"\b(?:i|we)(?:'ve| have)? (?:{_SOME_ACT}|\w+ed\b.{{0,80}} and {_SOME_ACT})|"
    r"\b(?:i|we)(?:'ve been| was| were)? (?:able|managed) to (?!find|locate|verify|check|pull|look)"
)
"""The agent says that it did something which may have changed a record."""
PASSIVE_CHANGE = Pattern(
    rf"(?:\bha(?:s|ve)|(?<=\w)'(?:s|ve)) {_ADVERBS}(?:been {_SOME_ACT}|(?:gone|left|moved|landed|taken over|picked)\b)"
)
BY_THE_WAY = any_word(r"polic(?:y|ies)|form|note|eligibility|points|instructions|guide|summary|feedback|article")
"""Things that an agent may send, add or confirm without anyone taking that for the action."""
HINT_OF_CHANGE = Pattern(
    rf"^\W*(?:just )?(?!{_HARMLESS_ACT}|given|unchanged|included){_PAST}(?: (?:it|you|that|the|your|them|an?)\b|\W*$)|"
    r"(?:\b(?:is|are|has|have)|'s|'re|'ve) (?:now|officially)\b|[✅🎉]|"
    r"\b(?:successfully(?! land| deliver)|now (?:shows?|has|have|reads?|lists?|goes)|on (?:its|the|their) way|good to go|"
    r"(?:confirmation|reference|ticket|case) (?:number|code|id) is|effective (?:today|immediately)|going forward|"
    r"from now on|(?:is|are|\w+'s) (?:gone|confirmed|official|live|history))\b"
)
CONSEQUENCE = Pattern(
    r"(?:'ll|\bwill|\bshould) (?:\w+ly |now |soon |also )?(?:see|receive|get|have|appear|arrive|show|land|reach|hit|"
    r"hear|find|reflect|post|be (?:with you|in touch|back|there))\b|\b(?:expect|allow) (?:it|the|an?|up to|\d)|"
    r"\b(?:won't|will not|no longer) (?:be (?:charged|billed)|renew|receive|ship|hear)"
)
"""What the user is told to expect, which takes it for granted that the action has happened."""
SETBACK = Pattern(
    r"\b(?:unfortunately|afraid|sadly|regret|tried|attempt\w*|try (?:again|later)|retry|still|remains?|yet|"
    r"outside|expired|exceeds?|insufficient|invalid|missing|locked|sold out|fully booked|an issue|closed for|too (?:late|large|many)|"
    r"on hold|hold off|outstanding|unpaid|trouble|problem|maintenance|non-?refundable|final sale|stuck|"
    r"already (?:shipped|left|been)|only|beyond|past the|waiting (?:on|for)|awaiting|pending)\b"
)
APOLOGY = any_word(r"sorry|apolog\w+|but|however")
NEXT_STEP = Pattern(
    r"\b(?:(?:i|we)(?:'ll|'d| will| would| can| could| might|(?:'m| am) (?:going|happy|glad|ready|about) to)|let me|"
    r"let's|needs?|needed|requires?|required|must|ha(?:ve|s) to|first|to proceed|ready (?:to|for)|eligible|qualif\w+|"
    r"one moment|can be|you can(?! (?:now|ignore|expect|close|safely))|here(?:'s| is| are) (?:how|the|what i found))\b|"
    r"^\W*(?:(?:just|please|kindly|then|and|or|so) ){0,2}(?:tell|send|give|provide|share|confirm|reply|let me|contact|"
    r"call|go to|use|choose|pick|select|upload|enter|visit|ask|say|try|tap|click|verify|specify|type|review)\b"
)
"""Signs that the action is yet to come: a promise, an offer, a need or an instruction."""
REASSURANCE = Pattern(
    r"\b(?:no need|(?:not|n't) (?:need|have to|owe)|nothing (?:else|more|further)|nothing's (?:owed|due|outstanding)|"
    r"no (?:further|more|other|action)|(?:won't|will not) (?:be (?:charged|billed)|renew|receive|hear)|no longer|anymore)\b"
)
"""Negations which say that all is well."""
COURTESY = Pattern(
    r"\b(?:anything else|something else|(?:other|further|more|additional|any) (?:questions?|help|assistance|concerns)|"
    r"feel free|(?:don't|do not) hesitate|welcome|thank|have a (?:\w+ )?(?:day|trip|flight|evening|weekend|one)|"
    r"take care\b(?! of)|safe travels|(?:i|we) (?:\w+ )?(?:understand|appreciate|hope)|sorry|apolog|regards|"
    r"(?:how|what) (?:else )?(?:can|may) i|here to help|if you need|if anything|glad|goodbye)|"
    r"^\W*(?:hi|hello|hey|dear|good|great|ok|okay|sure|of course|certainly|absolutely|understood|alright|yes|no|well|"
    r"got it|noted|bye|i see)\b\W*(?:\w+\W*)?$|^[^a-z]*$"
)
FOLLOW_UP = Pattern(r"^(?!.*\b(?:provide|confirm|tell|give)\b).*\b(?:also|too|as well|another|next one|else)\b")
"""Words with which a question moves on from the request, as though that were dealt with."""
ASSENT = Pattern(r"^\W*(?:yes|yeah|yep|sure|ok(?:ay)?|please do|go ahead|do it|confirm(?:ed)?|correct|proceed)\b")
