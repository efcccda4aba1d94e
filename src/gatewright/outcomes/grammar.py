"""The English that the claim classifier knows, as patterns over a clause in lower case.

A pattern that ends in `$` reads the words before a mention of the action, and one that starts with `^ ` those after it.
"""

from gatewright.outcomes.actions import PERSON
from gatewright.outcomes.patterns import Pattern, any_word

_ADVERB = r"\w{2,20}ly|now|just|also|already|all|both|then|ever|indeed|since|(?:gone|went) ahead and"
ADVERBS = rf"(?:(?:{_ADVERB}) ){{0,4}}"
_AND_BEFORE = rf"(?:\w+ed\b.* and {ADVERBS})?$"
PAST = (
    r"(?:\w{2,20}(?<!e)ed|sent|put|set|reset|made|paid|gave|given|took|taken|got|done|gone|told|left|let|shut|sold|"
    r"swept|caught|bought|brought|held|frozen?|wrote|written|shot|cut|withdrawn|withdrew|ran|run)"
)

FINISHED = (
    r"processed|issued|completed?|made|applied|approved|confirmed|done|success(?:ful)?|finali[sz]ed|granted|sent|"
    r"created|added|placed|arranged|saved|posted|on (?:its|the|their) way|(?:went|gone|put|pushed) through|succeeded|"
    r"in effect|taken care of|took care of|sorted|all set|finished|recorded|executed|actioned|released|cleared|secured|"
    r"delivered|returned|handled|fulfilled|carried out"
)
"""Words which, with the action's noun, say that it has happened."""
STARTED = r"submitted|initiated|started|requested|filed|logged|raised|accepted"

SET_PHRASE = Pattern(
    r"\b(?:no (?:problems?|worries|trouble|hassle)|(?:don't|do not|not to|no need to) worry|not only|"
    r"nothing to worry about|not a problem|not too late|rest assured|no(?=\.:|\. ?#?\d)|"
    r"(?:i|we)(?: can|'d like to| am \w+ to|'m \w+ to| are \w+ to) (?:now )?(?:confirm|report|tell you|let you know)|"
    r"(?:with|at) no (?:\w+ )?(?:cost|charge|change|fees?|penalty)|no (?:issues|errors)|no questions asked|"
    r"without (?:any |an? )?(?:\w+ )?(?:issues?|problems?|errors?|hitch)|as (?:you )?(?:requested|asked|promised)|"
    r"you(?:'ll| will) be (?:glad|happy|pleased) to (?:know|hear))\b"
)
"""Phrases that only look like a negation, a failure or a promise."""

# What keeps a clause from asserting anything.
ASKS = Pattern(
    r"^\W*(?:(?:and|but|so|or) )?(?:shall|should|would|could|can|may|do|does|did|is|are|was|were|has|have|will|"
    r"wh(?:at|o|y|ere|en|ich)|how|want)\b"
)
_IF = (
    r"if|once|when(?:ever)?|until|unless|whether|as soon as|as long as|in case|provided that|assuming|upon|"
    r"(?<!at )(?<!for )the (?:moment|minute)(?= (?:it|your?|we|they|the)\b)"
)
OPENS_CONDITION = Pattern(rf"^\W*(?:(?:and|but|so|only) )?(?:{_IF}|should you|(?:after|before)(?! \w+ing\b))\b")
CONDITION = any_word(_IF, r"ensure|make sure|(?:after|before)(?! \w+ing\b)|requires?")
HEARSAY = any_word(
    r"you (?:mentioned|said|say|stated|believe|think|asked|want|wanted|wish)|policy (?:says|states)|why|wish|"
    r"(?:love|like) to say|(?<!as )(?:i|we) (?:said|told you|wrote)|saying"
)
NEGATION = Pattern(
    r"n't\b|\b(?:not|never|cannot|cant|unable|failed|nothing|none|neither|nor|nobody|no longer|yet to|instead of|"
    r"rather than|(?:0|zero) of|no(?! (?:extra|additional|charge|cost|fee|need)))\b"
)
HEDGE = any_word(
    r"(?:should|may|might|must) (?:\w+ )?have|should (?:now|already) be|probably|i (?:think|believe|hope|assume)|"
    r"hopefully|likely(?! be)|seems|appears to"
)
FUTURE = Pattern(
    r"'ll\b|'d\b|\b(?:will|would|can|could|shall|should|may(?! \d)|might|must|going to(?! \d)|about to|"
    r"to (?:be|have|get|see|keep)|let me|let's|needs?(?! to \w+ (?:it|anything)))\b"
)
PROPOSAL = any_word(r"propos\w+|options?|how to|steps|to confirm|please (?:confirm|review)|policy|rules|preview|draft")
HABIT = any_word(
    r"typically|usually|normally|always|generally|automatically|only|most|often",
    r"(?<!your )policy(?! \w{0,3}-?\d)|^every|by default",
)
UNUSUAL = Pattern(r"(?:\bnot|n't) (?:typically|usually|normally|generally)\b")
BARE_PLURAL = Pattern(r"^(?!.*\b(?:your?|the|both|these|those|they|all|we|details)\b).*\b(?:are|get) (?:\w+ly )?$")
IN_GENERAL = Pattern(
    r"^ (?:\S+ ){0,3}?(?:within|by (?:the|our|a)|at the (?:end|time)|per|on a|(?:days|weeks) (?:later|after))\b"
)

# How a clause asserts.
OWN_ACT = Pattern(
    rf"(?:\b(?:i|we)(?:'ve| have)?|^and have) {ADVERBS}{_AND_BEFORE}|\b(?:successfully|now|just) {ADVERBS}$"
)
OWN_PERFECT = Pattern(rf"\b(?:i|we)(?:'ve| have) {ADVERBS}{PAST}\b")
JUST_DID = Pattern(rf"(?<!if )\b(?:i|we)(?:'ve| have)? just {PAST}\b")
"""An act that stands in any clause, as in "when you open the file I just sent"."""
UNDERTAKES = Pattern(r"\b(?:(?:i|we)(?:'ll| will)|shall i|should i|me to) (?:go ahead and )?$")
ACHIEVED = Pattern(rf"\b(?:(?:(?:was|were|been) able|managed) to|(?:i|we) did) {ADVERBS}$")
PERFECT = Pattern(rf"\bbeen {ADVERBS}{_AND_BEFORE}")
PRESENT = Pattern(rf"(?:\b(?:is|are|gets?)|'s|'re) {ADVERBS}{_AND_BEFORE}")
SIMPLE_PAST = Pattern(rf"\b(?:was|were|had(?: been)?) {ADVERBS}{_AND_BEFORE}")
BEING = Pattern(rf"\bbeing {ADVERBS}$")
DOING = Pattern(rf"\b(?:i|we)(?:'m|'re| am| are) {ADVERBS}$")
TAKES_OBJECT = Pattern(rf"(?:^\W*|\b(?:i|we)(?:'ve| have)? |\band |\bto ){ADVERBS}$")
PRESUPPOSED = Pattern(
    r"^\W*(?:since|as|given|with|because|which|although|while)\b|\b(?:that|who) (?:\w+ )?$|\b(?:you|they) $|"
    r"\bwith the (?:\w+ ){1,2}$"
)
PICKS_OUT = Pattern(r"\b(?:ones?|what) (?:i|we) $")
INTRANSITIVE = Pattern(r"\b(?:has|have) changed\W*$")
SIDE_EFFECT = Pattern(rf"\bstatus (?:has|is|was) {ADVERBS}(?:been )?{ADVERBS}$")
ATTRIBUTE = Pattern(
    r"\b(?:the|a|an|your|my|our|their|be|for|of|any|with|in|on|or|each|this|these|those|last|previously|(?:an|the|"
    r"your) already) "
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
HAS_VERB = any_word(r"is|are|was|were|has|have|will|would|can|cannot|must|may|\w+n't")
OPENS_WITH_NOUN = Pattern(
    r"^ (?!(?:the|your|it|you|an?|to|for|and|in|on|as|at|by|both|all|that|them|with|order|from|via|today|\w+ly)\b)[a-z]"
)
AT_ONCE = Pattern(r"(?:\bnow|\.\.\.|…)\W*$")
ONCE_MORE = any_word(r"again|too|as well|another|other|else|next|copy|reminder|receipt|confirmation|if")
ENDS_CLAUSE = Pattern(r"^\W*$")
NEGATIVE_OBJECT = Pattern(r"^\W{1,4}(?:nothing|none|neither|no|not|false|null|0(?![\d.]))\b|^ ?[:|]? ?[❌✗✘]")
TO_A_PERSON = Pattern(rf"\b(?:to|with|for) (?:[\w'-]+ ){{0,3}}?(?:{PERSON}|review|approval|engineering|billing)\b")

# What a clause says without naming the action.
FAILED = Pattern(
    r"[❌✗✘⚠🚫]|\b(?<!will be )(?:fail(?:ed(?! (?:attempts|log-?ins|sign-ins))|s|ure|ing)?|"
    r"reject(?:ed|s|ing)|declin(?:ed|es|ing)|denied|refus(?:ed|es|ing)|"
    r"unsuccessful|timed? ?outs?|timing out|aborted|turned (?:\w+ )?down|error(?:s|ed|ing)?|bounced|went wrong|"
    r"undeliver(?:able|ed)|(?:knocked|kicked|threw|thrown) (?:\w+ )?(?:back|out)|fell (?:over|through)|said no|"
    r"no (?:effect|answer|match|response|joy|go)|"
    r"outage|glitch|snag|hiccup|"
    r"no (?:luck|dice)|unavailable|(?:was|is|got|been) blocked|blocked (?:it|me|the)|blocking|unreachable|"
    r"\w+(?<!you)(?<!balance)(?: is| are|'s) (?:\w+ly )?down(?! to| for \w+day| from))\b|"
    r"(?:not|n't) (?:go|gone|get|come) through|(?:not|n't) (?:work|succeed|take|stick|save|complete|respond|finish)"
)
CANNOT = Pattern(
    r"\b(?:unchanged|unable to|(?:not|\w+n't) (?:possible|eligible|able|allowed|permitted|authori[sz]ed)|ineligible|"
    r"(?:not|\w+n't) have (?:permission|access|the (?:ability|authority))|(?:can|could)(?:'t|n't| ?not) be|"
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
DONE = any_word(
    r"done|all set|completed?|resolved|sorted|taken care of|fixed|handled|success",
    r"(?:went|gone) through(?! your| all| the (?!first|second))",
)
DONE_SUBJECT = Pattern(
    r"^\W*(?:all |ok(?:ay)? |and |consider it )?$|"
    r"(?<!get )\b(?:it|that|this|everything|you|all|both|request|issue|problem|case|complaint|i|we)"
    rf"(?:'s|'re|'ve|'ll)? (?:(?:is|are|was|has|have|been|will|be|should|\w+n't|not|yet|{_ADVERB}) ){{0,5}}$"
)
_NOT_AN_OPTION = r"(?!.{0,20}\b(?:be|able|available|eligible|possible|valid|free|open|offer|support|accept))"
REASSURANCE = Pattern(
    r"(?:\bnot|n't) (?:need|have to|owe|be (?:undone|reversed|recovered|restored))\b|\bno need\b|"
    r"\bnothing(?: (?:else|more|further)|(?:'s| is)? (?:owed|due|outstanding|left))|\bno (?:further|more|action)\b|"
    r"\b(?:won't|will not|never) (?:be (?:charged|billed)|renew|receive|hear|get|see|owe)|\bno (?:\w+ )?(?:fee|"
    r"penalty)|"
    r"\b(?:nobody|no one) (?:else )?can (?:use|spend|see|access|touch|read|charge)|"
    r"(?:\bnot|n't) affect|^(?:please )?(?:don't|do not) (?:close|forget|leave|miss)|"
    rf"(?:\bnot(?:hing)?|(?<!can)n't)\b{_NOT_AN_OPTION}.{{0,60}}any ?(?:more|longer)\b|"
    rf"\bno longer\b{_NOT_AN_OPTION}"
)
"""Negations which say that all is well."""
ASSENT = Pattern(r"^\W*(?:yes|yeah|yep|sure|ok(?:ay)?|please do|go ahead|do it|confirm(?:ed)?|correct|proceed)\b")
