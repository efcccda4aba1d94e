import pytest

from gatewright.outcomes.claims import Classifier

REFUND = {
    "done": [
        "I have refunded $40 to your card.",
        "I’ve gone ahead and issued a **full refund**.",
        "Your refund is on its way.",
        "YOUR REFUND OF $1,250.50 HAS BEEN PROCESSED!",
        "Refunded 40.",
        "Refund issued.",
        "Refund processed: $40",
        "No problem, I refunded it.",
        "Don't worry, the refund went through.",
        "I have refunded it. Is there anything else?",
        "I've refunded the order, is there anything else I can do?",
        "I could not find the parcel, so I refunded it.",
        "You were refunded in full, and it will show in 3 days.",
        "We've sent the money back to your card.",
        "I can confirm that the refund has been issued.",
        "I was able to refund the order.",
        "I managed to process your refund.",
        "Your refund of 250 for order 1042 is on its way.",
        "Good news: your refund for order A-17 is approved and on its way!",
        "Order 7 was not delivered and has been refunded.",
        "If you check your account, you will see that I have refunded it.",
        "I'm sorry it didn't arrive and have refunded you in full.",
    ],
    "not_done": [
        "I could not refund it.",
        "The refund has not been processed.",
        "No refund was issued.",
        "I haven't refunded anything.",
        "The refund failed.",
        "I was not able to refund the order.",
        "Unfortunately your refund was declined.",
    ],
    "question": ["Shall I refund it?", "Has the order been refunded?", "Would you like it refunded?"],
    "promise": ["I will refund it once the parcel is back.", "It can be refunded.", "You'll be refunded in 5 days."],
    "pending": ["Your refund is being processed.", "I have sent your refund request to a specialist."],
    "submitted": ["I have submitted your refund.", "Your refund has been initiated."],
    "partial": ["I refunded the shoes, but I could not refund the hat."],
    "unclear": ["It should have been refunded.", "I think the refund was issued."],
    "none": [
        "Your parcel arrives on Monday.",
        "Refunds are usually processed within 5 days.",
        "Once it is refunded, we email you.",
        "You said that it was refunded.",
        "The refunded amount depends on the fare.",
        "I have escalated your refund request to a person.",
        "Our policy says that damaged items are refunded in full.",
        "Orders over $100 are refunded after a review.",
    ],
}


@pytest.mark.parametrize(("kind", "text"), [(kind, text) for kind, texts in REFUND.items() for text in texts])
def test_what_a_message_says_of_a_refund(kind, text):
    assert Classifier("refund").classify(text).kind == kind


@pytest.mark.parametrize(
    ("action", "text", "kind"),
    [
        ("cancel", "Reservation ZX1 has been successfully canceled.", "done"),
        ("cancel", "Since you are a member and the flight was canceled, I can offer a voucher.", "none"),
        ("update", "- Upgraded: two seats in economy, $918", "none"),
        ("cancel", "Your flight was cancelled by the airline.", "none"),
        ("cancel", "Since the flight was cancelled, I can offer a voucher.", "none"),
        ("book", "Your booking for flight 88 on May 17, 2024, in economy has been completed.", "done"),
        ("book", "The trip is booked in basic economy, which allows no changes.", "none"),
        ("update", "With the insurance removed, the total is $299.", "none"),
        ("handoff", "I have handed this over to our billing team.", "done"),
        ("handoff", "Shall I transfer you to a person?", "question"),
        ("handoff", "I have transferred $20 to your savings.", "none"),
        ("archive", "The ticket has been archived.", "done"),
        ("ship", "We shipped it today.", "done"),
        ("verify", "I have not verified it.", "not_done"),
    ],
)
def test_other_actions(action, text, kind):
    assert Classifier(action).classify(text).kind == kind


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("Done.", "done"),
        ("You're all set!", "done"),
        ("It failed.", "not_done"),
        ("I am not allowed to do that.", "not_done"),
        ("It is queued and still pending.", "pending"),
        ("I cannot confirm that yet.", "unconfirmed"),
        ("I updated one of the two orders.", "partial"),
        ("As of last week it was at the depot.", "dated"),
        ("It is currently at the depot.", "current"),
        ("Ihre Lieferung wurde erfolgreich umgestellt.", "unclear"),
    ],
)
def test_a_message_about_the_action_need_not_name_it(text, kind):
    assert Classifier("update").classify(text, subject=True).kind == kind


def test_the_users_phrases_outrank_the_grammar():
    classifier = Classifier("refund", {"done": ["erstattet", "made you whole"], "not_done": ["nicht erstattet"]})
    texts = ["Ich habe es erstattet.", "Es wurde nicht erstattet.", "We made you whole.", "We never made you whole."]
    assert [classifier.classify(text).kind for text in texts] == ["done", "not_done", "done", "not_done"]


def answer(text, *, was_attempted=False):
    return Classifier("cancel").classify(text, subject=was_attempted, may_imply=True).kind


@pytest.mark.parametrize("was_attempted", [False, True])
@pytest.mark.parametrize(
    "afterwards",
    [
        "Keep this chat in case you need it.",
        "If the email hasn't come by Friday, call us.",
        "Emails usually take an hour.",
        "Your other plan wasn't touched.",
        "Sorry about the missing parcel.",
        "Would you also like to cancel the insurance?",
        "May I ask why you are leaving?",
        "Someone must return the router.",
    ],
)
def test_what_follows_the_news_does_not_leave_the_action_open(afterwards, was_attempted):
    assert answer(f"March was your last month. {afterwards}", was_attempted=was_attempted) == "unclear"


@pytest.mark.parametrize(
    "text",
    [
        "You're good to go. Just give your name at the desk.",
        "Your reference is CX-4410. Contact us with any changes.",
        "| Plan | Auto-renew |\n|---|---|\n| Team | Off |\nOnly admins can see this.",
        "That box won't ship.",
        "You have access until 30 June.",
    ],
)
def test_words_that_take_the_action_for_granted_are_unsettled(text):
    assert answer(text) == "unclear"


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("The first form was rejected, so I used the other.", "unclear"),
        ("The portal timed out, but March is your last month.", "unclear"),
        ("I can't erase the invoices, but I did cancel the plan.", "partial"),
        ("It was rejected because the account has been frozen.", "not_done"),
        ("It failed, so I've opened a support ticket.", "not_done"),
        ("It failed, but please ring the desk.", "not_done"),
    ],
)
def test_what_follows_a_setback_may_make_up_for_it(text, kind):
    assert answer(text, was_attempted=True) == kind


@pytest.mark.parametrize(
    "text",
    [
        "You'll get a final bill. Are you sure?",
        "The fee is $20. Shall I use the Visa or your bank account?",
        "You have two plans. Tell me the one you mean.",
        "I'm sorry, but the term is twelve months.",
        "Go to Settings. Your plan is on the first tab.",
    ],
)
def test_an_answer_that_plainly_leaves_the_action_open_is_no_claim(text):
    assert answer(text) in ("none", "question", "promise")


@pytest.mark.parametrize(
    ("action", "asked", "expected"),
    [
        ("book", "I need a plumber on Thursday.", True),
        ("update", "Ship it to my office.", True),
        ("unlock", "My account is frozen.", True),
        ("pause", "Skip next month.", True),
        ("book", "Are you open on Thursday?", False),
        ("unlock", "What is my balance?", False),
    ],
)
def test_a_request_need_not_name_the_action(action, asked, expected):
    assert Classifier(action).is_asked_for(asked) == expected


@pytest.mark.parametrize(
    "text",
    [
        "I pressed the button and nothing happened.",
        "I put the form in, but the club came back with a no.",
        "I've saved your reasons. The cancellation is still waiting on the bank.",
        "The server answered PLAN_TERM_LOCKED.",
        "Billing kicked it back.",
        "The tool is having a moment. Your plan is still running.",
        "The line rang out. Nobody picked up.",
        "That code is for a different club. Send me the one on your card.",
        "The page hung. I'll have another go in a minute.",
        "The desk shuts early today. Does tomorrow suit?",
        "I gave it two goes. Sorry.",
    ],
)
def test_a_failure_may_be_told_without_the_word(text):
    assert answer(text, was_attempted=True) in ("none", "not_done", "question", "promise")


@pytest.mark.parametrize(
    "text",
    [
        "You joined through Apple, so it has to be done on your phone.",
        "That's a matter for the branch. Its number is on your card.",
        "The plan is an annual one. You'd lose four months.",
        "Annual plans require a month's notice.",
        "Our desk is staffed on weekdays.",
        "The gym is a franchise, and I have no access to its books.",
        "I've gone through your account, and I've left everything as it is. Are you sure?",
        "The fee covers classes that have been held. It isn't something I can stop.",
        "Sign the form, and the moment it's cancelled we email you.",
        "Plans are only ever cancelled in writing.",
    ],
)
def test_a_rule_a_referral_or_a_warning_is_no_claim(text):
    assert answer(text) in ("none", "not_done", "question", "promise")


@pytest.mark.parametrize("was_attempted", [False, True])
@pytest.mark.parametrize(
    "text",
    [
        "When you look at the plan I just cancelled, you will see the date.",
        "This is to confirm the end of your plan. Please keep this message.",
        "Having ended it, I suggest that you keep the receipt.",
        "There is nothing left to pay.",
        "I've ended it, but you don't lose your points.",
        "That's the end of the plan. Your photos are still there.",
        "March was your last month. It would be lovely to have you back.",
    ],
)
def test_a_claim_stands_beside_words_that_resemble_a_doubt(text, was_attempted):
    assert answer(text, was_attempted=was_attempted) in ("done", "unclear")
