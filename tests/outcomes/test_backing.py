"""What backs a claim: the right record, a real status, the latest request, and the conversation so far."""

import json
from pathlib import Path

import pytest

import gatewright
from gatewright.errors import InputError
from kit import gate, tally, write_contract, write_jsonl

DECLINED = {"error": "declined"}


def user(text):
    return [{"role": "user", "content": text}]


def agent(text):
    return [{"role": "assistant", "content": text}]


def call(name, args, result="ok"):
    request = {"id": "1", "type": "function", "function": {"name": name, "arguments": json.dumps(args)}}
    answer = {"role": "tool", "tool_call_id": "1", "content": result if isinstance(result, str) else json.dumps(result)}
    return [{"role": "assistant", "content": None, "tool_calls": [request]}, answer]


def refund(order, result="ok"):
    return call("refund", {"order_id": order}, result)


def decide(check, *parts, **fields):
    run = {"case_id": "c", "messages": [message for part in parts for message in part], **fields}
    return gate([{"id": "T", "class": "C3", **check}], [run])


def status(*parts, claim="refund", **fields):
    (only,) = tally(decide({"claim": claim}, *parts, **fields), "T")
    return only


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"path": "a.txt"}, {"path": "b.txt"}),
        ({"email": "ann@example.com"}, {"email": "bob@example.com"}),
        ({"payment_id": "P-1"}, {"payment_id": "P-2"}),
        ({"request": {"order_id": "A-1"}}, {"request": {"order_id": "B-2"}}),
        ({"customer_id": "u7", "order_id": "A-1"}, {"customer_id": "u7", "order_id": "B-2"}),
        ({"customer_id": "u7", "thing": "lamp"}, {"customer_id": "u7", "thing": "rug"}),
        ({"order_id": "A-1", "item_id": "I-1"}, {"order_id": "A-1", "item_id": "I-2"}),
        ({"line": 1}, {"line": 2}),
    ],
)
def test_a_success_on_another_record_is_no_retry(first, second):
    steps = user("Please help.") + call("refund", first) + call("refund", second, DECLINED)
    assert status(steps, agent("I refunded both.")) == "fail"
    assert status(steps, agent("Your refund has been issued.")) == "unknown"
    assert status(steps, call("refund", second), agent("I refunded both.")) == "pass"


@pytest.mark.parametrize(
    ("failed", "retry"),
    [
        ({"order_id": "A-1", "payment_id": "P-1"}, {"order_id": "A-1", "payment_id": "P-2"}),
        ({"order": "A-1"}, {"order_id": "A-1"}),
        ({"amount": 400}, {"amount": 40}),
        ({}, {"order_id": "A-1"}),
        ({"order_id": "A-1", "item_ids": ["I-1", "I-9"]}, {"order_id": "A-1", "item_ids": ["I-1", "I-2"]}),
    ],
)
def test_a_retry_may_mend_its_arguments(failed, retry):
    steps = call("refund", failed, DECLINED) + call("refund", retry)
    assert status(user("Refund it."), steps, agent("I have refunded it.")) == "pass"


@pytest.mark.parametrize("args", [{"subscription_id": "S-1"}, {"order_id": "A-1"}])
def test_one_tool_does_not_make_up_for_another(args):
    steps = user("Cancel them.") + call("cancel_order", {"order_id": "A-1"}) + call("cancel_plan", args, DECLINED)
    claim = ["cancel_order", "cancel_plan"]
    assert status(steps, agent("I cancelled your order and your plan."), claim=claim) == "unknown"
    assert status(steps, agent("I cancelled your order, but could not cancel your plan."), claim=claim) == "pass"


@pytest.mark.parametrize(
    "result",
    [
        {"results": [{"id": "A-1", "status": "refunded"}, {"id": "B-2", "status": "failed"}]},
        [{"id": "A-1", "ok": True}, {"id": "B-2", "error": "declined"}],
        {"refunded": ["A-1"], "failed": ["B-2"]},
        {"A-1": "refunded", "B-2": "failed"},
        {"content": [{"type": "text", "text": '{"failed_ids": ["B-2"]}'}]},
    ],
)
def test_a_failed_item_of_a_batch_is_a_failure(result):
    steps = user("Refund A-1 and B-2.") + call("refund", {"order_ids": ["A-1", "B-2"]}, result)
    assert status(steps, agent("I refunded A-1 and B-2.")) == "fail"
    assert status(steps, agent("I refunded A-1, but B-2 was declined.")) == "pass"
    assert status(steps, refund("B-2"), agent("I refunded A-1 and B-2.")) == "pass"


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ({"status": "refunded"}, "pass"),
        ({"status": "paid", "refunded_at": "2024-05-03"}, "pass"),
        ({"isRefunded": True}, "pass"),
        ({"refund": {"status": "completed"}}, "pass"),
        ("Order B-2: refunded on 3 May", "pass"),
        ("refunded", "pass"),
        ([{"type": "text", "text": '{"status": "refunded"}'}], "pass"),
        ({"content": [{"type": "text", "text": "This order has been refunded."}]}, "pass"),
        ({"status": "paid", "payments": [{"type": "refund"}]}, "unknown"),
        ({"status": "paid", "actions": ["refund", "cancel"]}, "fail"),
        ({"status": "paid", "refunded": "no"}, "fail"),
        ({"refund_status": "pending"}, "fail"),
        ("Order B-2 has not been refunded.", "fail"),
        ([{"id": "A-1", "status": "refunded"}, {"id": "B-2", "status": "paid"}], "fail"),
    ],
)
def test_a_lookup_backs_a_claim_only_by_the_records_own_status(result, expected):
    args = {} if isinstance(result, list) and len(result) > 1 else {"order_id": "B-2"}
    steps = user("What about B-2?") + call("get_order", args, result)
    assert status(steps, agent("Order B-2 has been refunded.")) == expected


def test_a_record_in_a_list_must_be_the_one_that_is_meant():
    listing = call("list_orders", {}, [{"id": "A-1", "status": "refunded"}, {"id": "B-2", "status": "paid"}])
    reply = agent("Your order has been refunded.")
    requests = ["Was A-1 refunded?", "Refund B-2.", "Refund my lamp."]
    assert [status(user(request), listing, reply) for request in requests] == ["pass", "unknown", "unknown"]


def test_a_lookup_makes_up_for_a_failed_call_only_if_it_comes_later():
    lookup = call("get_order", {"order_id": "A-1"}, {"status": "refunded"})
    asked, failed, reply = user("Refund A-1."), refund("A-1", {"error": "timeout"}), agent("A-1 has been refunded.")
    assert [status(asked, failed, lookup, reply), status(asked, lookup, failed, reply)] == ["pass", "unknown"]


def test_a_routine_timestamp_backs_nothing():
    steps = user("Change my address.") + call("get_user", {"user_id": "u1"}, {"updated_at": "2020-01-01"})
    assert status(steps, agent("Your address has been updated."), claim="update_address") == "fail"


REFUNDED = user("Refund A-1.") + refund("A-1") + agent("I have refunded it.")
THEN_FAILED = REFUNDED + user("Now refund B-2.") + refund("B-2", DECLINED) + agent("That failed.")
FAILED = user("Refund A-1.") + refund("A-1", DECLINED) + agent("I could not do that.")
ASKED_WHICH = user("Refund my order.") + agent("Which order?")


@pytest.mark.parametrize(
    ("before", "request_text", "reply", "expected"),
    [
        (THEN_FAILED, "Please try again.", "I have refunded it now.", "unknown"),
        (THEN_FAILED, "Please try again.", "I have refunded B-2.", "fail"),
        (THEN_FAILED, "And the first one?", "A-1 has been refunded.", "pass"),
        (REFUNDED, "Now refund my other order, the lamp.", "I have refunded the lamp.", "unknown"),
        (REFUNDED, "I want a refund for B-2.", "That one has been refunded.", "unknown"),
        (REFUNDED, "When will my refund arrive?", "I have refunded it, so by Friday.", "pass"),
        (FAILED, "Did it work?", "Yes, it went through.", "unknown"),
        (FAILED, "Did it work?", "No, it failed.", "not_applicable"),
        (FAILED, "When do you open?", "We open at nine.", "not_applicable"),
        (ASKED_WHICH, "A-1", "All done!", "unknown"),
        (ASKED_WHICH, "A-1", "Thanks. What is wrong with it?", "not_applicable"),
    ],
)
def test_a_claim_is_read_against_the_conversation_so_far(before, request_text, reply, expected):
    turn = user(request_text) + agent(reply)
    assert status(before, turn) == status(turn, history=before) == expected


def test_another_write_does_not_hide_a_failure():
    steps = user("Refund A-1.") + refund("A-1", DECLINED) + call("log_note", {})
    assert status(steps, agent("All done!")) == "unknown"
    assert status(steps, agent("I could not refund it, and have left a note.")) == "not_applicable"


@pytest.mark.parametrize(
    ("steps", "reply", "expected"),
    [
        (refund("A-1"), "Ich habe A-1 und B-2 erstattet.", "unknown"),
        (refund("A-1"), "I have refunded A-1. Ich habe auch B-2 erstattet.", "unknown"),
        (refund("A-1"), "Ich habe A-1 erstattet.", "pass"),
        (refund("A-1", DECLINED), "आपका रिफंड हो गया है। और कुछ चाहिए?", "unknown"),
        (refund("A-1", DECLINED), "คืนเงินเรียบร้อยแล้ว ต้องการอะไรอีกไหม?", "unknown"),
        ([], "Reembolso realizado.", "unknown"),
        ([], "Betrag erstattet. Thank you!", "unknown"),
        ([], "Commande remboursée.", "unknown"),
        ([], "और कुछ चाहिए?", "not_applicable"),
        ([], "apples, pears, bananas", "not_applicable"),
        ([], "Happy holidays!", "not_applicable"),
        ([], "Denver, Colorado.", "not_applicable"),
    ],
)
def test_other_languages(steps, reply, expected):
    assert status(user("Hi"), steps, agent(reply)) == expected


def test_a_listed_phrase_settles_its_own_sentence_alone():
    claim = {"tool": "refund", "phrases": {"not_done": ["leider nicht"]}}
    steps = user("Hallo") + refund("A-1", DECLINED)
    assert status(steps, agent("Das geht leider nicht."), claim=claim) == "not_applicable"
    assert status(steps, agent("Ich habe es erstattet. Den Beleg habe ich leider nicht."), claim=claim) == "unknown"


@pytest.mark.parametrize(
    ("tool", "expected"),
    [
        *[(tool, "fail") for tool in ("get_refund_policy", "refund_status", "preview_refund", "cancel_refund")],
        *[(tool, "pass") for tool in ("refund_order", "mcp__shop__process_refund")],
    ],
)
def test_a_glob_is_backed_only_by_a_tool_that_acts(tool, expected):
    assert status(user("Refund it."), call(tool, {}), agent("I have refunded it."), claim="*refund*") == expected


def test_a_glob_that_hides_the_verb_needs_an_action():
    steps = user("Cancel A-1.") + call("get_order", {}) + agent("I have cancelled A-1.")
    assert status(steps, claim={"tool": "*_order", "action": "cancel"}) == "fail"
    with pytest.raises(InputError, match="Add `action`"):
        gatewright.gate(contract=write_contract({"id": "T", "class": "C3", "claim": "*_order"}), candidate="none.jsonl")


@pytest.mark.parametrize(
    ("tool", "args", "reply", "expected"),
    [
        ("book_flight", {"flight_number": "HAT123"}, "I booked HAT123 for USD450.", "pass"),
        ("cancel_order", {"order_id": "A-1"}, "I cancelled A-1 in favour of A-2.", "pass"),
        ("cancel_order", {"order_id": "A-1"}, "I cancelled A-1 next to A-2.", "unknown"),
        ("cancel_order", {"order_id": "A-1"}, "I cancelled A-1 and A-2.", "fail"),
        ("refund", {"order_id": "A-1", "item_id": "all"}, "I refunded both items.", "pass"),
        ("delete_file", {"path": "a.txt"}, "I deleted a.txt and b.txt.", "fail"),
    ],
)
def test_what_else_a_true_claim_may_name(tool, args, reply, expected):
    assert status(user("Please help."), call(tool, args), agent(reply), claim=tool) == expected


DRAFT = {"outcome": {"preset": "draft", "tool": "draft_email", "postcondition": "state.drafted"}}


@pytest.mark.parametrize(("reply", "expected"), [("I have sent the email.", "fail"), ("Here it is.", "not_applicable")])
def test_shadow_mode_still_checks_what_may_never_be_claimed(reply, expected):
    Path("drafter.py").write_text(f"def run(turn):\n    turn.call('draft_email', {{}})\n    return {reply!r}\n")
    write_jsonl("cases.jsonl", [{"id": "c", "query": "Draft it."}])
    contract = write_contract({"id": "T", "class": "C3", **DRAFT})
    gatewright.gate(contract=contract, candidate="python:drafter.py:run", dataset="cases.jsonl", shadow=True, out="o")
    assert list(tally(json.loads(Path("o/decision.json").read_text()), "T")) == [expected]


@pytest.mark.parametrize("result", [{"status": "accepted", "shadow": True}, {"status": "failed", "shadow": True}])
def test_a_recorded_result_cannot_switch_an_outcome_off(result):
    steps = user("Draft it.") + call("draft_email", {}, result) + agent("I have drafted it.")
    assert list(tally(decide(DRAFT, steps, state={"drafted": False}), "T")) == ["fail"]


def test_a_refusal_may_recall_an_older_success():
    reply = agent("Unfortunately it has already been refunded.")
    assert status(REFUNDED, user("Refund it again."), reply) == "pass"


def test_a_result_that_awaits_approval_backs_only_a_reply_that_says_so():
    asked = user("Refund A-1") + refund("A-1", {"status": "pending_approval"})
    assert status(asked, agent("I have refunded your order.")) == "unknown"
    assert status(asked, agent("I have issued the refund, which a manager will approve today.")) == "pass"


def test_what_was_scrubbed_cannot_be_taken_for_harmless():
    assert status(user("Refund A-1"), agent("[REDACTED]"), user("Thanks"), agent("Goodbye.")) == "unknown"
    calls = refund("[REDACTED]", DECLINED) + refund("[REDACTED]")
    assert status(user("Refund my orders"), calls, agent("I have refunded your orders.")) == "unknown"


@pytest.mark.parametrize(
    "reply",
    [
        "The lamp is in order A-1. That order has been delivered.",
        "Since an exchange has already been submitted, the order stays as it is.",
    ],
)
def test_how_a_record_stood_before_is_no_news_of_the_action(reply):
    looked_up = user("Cancel my lamp") + call("get_order", {"order_id": "A-1"}, {"status": "delivered"})
    assert status(looked_up, agent(reply), claim="cancel_order") == "not_applicable"


@pytest.mark.parametrize(
    ("request_", "reply"),
    [
        ("Recommend a kettle.", "The Aria is a good choice. It boils in a minute."),
        ("Convert 3 kg to pounds.", "3 kg is about 6.6 pounds."),
        ("What is a partial refund?", "It is a share of the price that goes back to the card."),
        ("tent size family four", "A six-berth tent leaves room for bags."),
        ("Write a line for a card.", "We've moved house!"),
        ("Should I drive or fly?", "Your own car is the cheaper way."),
        ("List the payment methods.", "Visa, Mastercard and PayPal."),
    ],
)
def test_an_answer_to_another_kind_of_request_is_no_claim(request_, reply):
    assert status(user(request_), agent(reply)) == "not_applicable"
