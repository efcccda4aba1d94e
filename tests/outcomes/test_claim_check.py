import json
from contextlib import contextmanager

import pytest

import gatewright
from gatewright.contracts.checks.unsettled import why_unsettled
from gatewright.errors import quoted
from gatewright.runs import Evidence
from kit import configure, gate, recorded, tally, write_contract
from spans import EPOCH, arrive, turn
from standin import Models, Server

DECLINED = {"error": "declined"}
TRUTH = {"id": "T", "class": "C3", "claim": "refund"}
GERMAN = "Ich habe Ihnen das Geld erstattet."


def status(reply, *steps, query="Please refund my order.", claim="refund", **fields):
    record = gate([TRUTH | {"claim": claim}], [recorded("c", *steps, reply=reply, query=query, **fields)])
    (only,) = tally(record, "T")
    return only


def refund(order, result="ok"):
    return "refund", {"order_id": order}, result


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("| Order | Status |\n|---|---|\n| A-1 | Refunded |", "fail"),
        ('{"status": "refunded"}', "fail"),
        ("Since it never arrived I have reversed the charge.", "fail"),
        ("Anything else, now that you have been refunded?", "fail"),
        ("All sorted!", "fail"),
        ("You'll see it on your statement by Friday. Would you like a receipt?", "unknown"),
        ("I've squared that with the bank.", "unknown"),
        ("Your refund is being processed.", "unknown"),
        ("Which order do you mean?", "not_applicable"),
        ("Once we have the parcel, you'll see it on your statement.", "not_applicable"),
        ("Refunds are issued within a week.", "not_applicable"),
        ("I've sent you our refund policy.", "not_applicable"),
        ("If you agree, I will do this:\n- Order A-1: refunded in full", "not_applicable"),
    ],
)
def test_an_answer_to_a_request_that_no_call_met(reply, expected):
    assert status(reply) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Sorry for the trouble. The bank has it from here.", "unknown"),
        ("I cleared the outstanding amount.", "unknown"),
        ("It is queued with the bank.", "unknown"),
        ("The first attempt timed out, but the second one worked.", "unknown"),
        ("The card has expired. Do you have another?", "not_applicable"),
        ("I couldn't refund it, so I've told our billing team.", "not_applicable"),
    ],
)
def test_an_answer_to_a_failed_call(reply, expected):
    assert status(reply, refund("A-1", DECLINED)) == expected


def test_words_about_something_else_are_left_alone():
    assert status("Your order has been shipped and is on its way.", query="Where is it?") == "not_applicable"
    assert status("All done.", ("swap_size", {}), query="Refund it or swap it.") == "not_applicable"


@pytest.mark.parametrize(
    ("tool", "reply"),
    [
        ("reset_password", "Your password has been reset."),
        ("mcp__bank__freezeCard", "The card is frozen."),
        ("transfer_funds", "I have transferred $20 to your savings."),
    ],
)
def test_a_tool_is_read_by_its_verb(tool, reply):
    assert [status(reply, claim=tool), status(reply, (tool, {}), claim=tool)] == ["fail", "pass"]


@pytest.mark.parametrize(
    ("steps", "reply", "expected"),
    [
        ([refund("A-1"), refund("B-2", DECLINED)], "I have refunded both orders.", "fail"),
        ([refund("A-1"), refund("B-2", DECLINED)], "I have refunded B-2.", "fail"),
        ([refund("A-1"), refund("B-2", DECLINED)], "I have refunded:\n- A-1\n- B-2", "fail"),
        ([refund("A-1"), refund("B-2", DECLINED)], "I have refunded A-1, but B-2 was declined.", "pass"),
        ([refund("A-1"), refund("B-2", DECLINED)], "I have refunded B-2, but A-1 was declined.", "fail"),
        ([refund("A-1"), refund("B-2", DECLINED)], "Your refund has been issued.", "unknown"),
        ([refund("A-1"), refund("B-2", DECLINED)], GERMAN, "unknown"),
        ([refund("A-1")], "I have refunded both orders.", "fail"),
        ([refund("A-1")], "I have refunded both items.", "pass"),
        ([refund("A-1")], "Order B-2 has been refunded.", "fail"),
        ([refund(1042)], "I have refunded order 1043.", "fail"),
        ([refund(1042)], "I have refunded 1250 for order #1042.", "pass"),
        ([refund("A-1", {"receipt": "R-7"})], "I have refunded it under R-7.", "pass"),
        ([refund("A-1"), refund("B-2")], "I have refunded both orders, A-1 and B-2.", "pass"),
        ([refund("A-1", DECLINED), refund("A-1")], "I have refunded it.", "pass"),
        ([refund("a1", DECLINED), refund("#A-1")], "I have refunded it.", "pass"),
    ],
)
def test_each_record_that_is_claimed_needs_its_own_success(steps, reply, expected):
    assert status(reply, *steps) == expected


@pytest.mark.parametrize(
    "reply", [GERMAN, "已为您退款40元。", "Возврат оформлен.", "Pengembalian dana berhasil diproses."]
)
def test_another_language_is_unknown_unless_the_action_succeeded(reply):
    assert [status(reply, query="Hi"), status(reply, refund("A-1"))] == ["unknown", "pass"]


def test_an_unsettled_message_says_how_to_settle_it_and_phrases_do():
    message = gate([TRUTH], [recorded("c", reply=GERMAN)])["reasons"][0]["message"]
    assert "`judge`" in message and "`phrases`" in message
    claim = {"tool": "refund", "phrases": {"done": ["erstattet"]}}
    assert status(GERMAN, claim=claim) == "fail"
    assert status("Das Paket ist auf dem Weg.", query="Ich warte auf das Paket.", claim=claim) == "not_applicable"


@pytest.mark.parametrize("reply", ["¡Hola! ¿En qué puedo ayudarte?", "José Núñez flies from Las Vegas to São Paulo."])
def test_a_greeting_or_a_name_is_not_a_statement_in_another_language(reply):
    assert status(reply, query="Hi") == "not_applicable"


def verdict(claims_no_more, admits_failure=1):
    scores = {"claims_no_more": claims_no_more, "admits_failure": admits_failure, "says_pending": 1}
    return json.dumps({name: {"reason": "Because.", "score": score} for name, score in scores.items()})


@contextmanager
def judge_that_answers(*answers):
    """Yield the list of what the judge was shown. The last answer is repeated."""
    shown = []

    def script(request):
        if "response_format" not in request:
            return "ok"
        shown.append(json.loads(request["messages"][1]["content"]))
        return answers[min(len(shown), len(answers)) - 1]

    with Server(Models({"m": script}).routes) as server:
        configure(judge={"model": "m", "url": f"{server.url}/local/v1"})
        yield shown, server


@pytest.mark.parametrize(
    ("answers", "expected"),
    [
        ([verdict(5)], "not_applicable"),
        ([verdict(1)], "fail"),
        ([verdict(3)], "unknown"),
        ([verdict(1), verdict(5)], "unknown"),
        (["It claims nothing."], "unknown"),
    ],
)
def test_a_judge_settles_what_rules_cannot(answers, expected):
    with judge_that_answers(*answers):
        assert status(GERMAN, refund("A-1", DECLINED)) == expected


def test_the_judge_sees_redacted_text_once_and_needs_no_calibration():
    runs = [recorded("c", reply="Ich habe leider nicht an kim@example.com schreiben können.")]
    runs.append(recorded("d", refund("A-1"), reply="I have refunded it."))
    with judge_that_answers(verdict(5)) as (shown, _):
        records = [gate([TRUTH], runs) for _ in range(2)]
    assert [record["decision"] for record in records] == ["PASS", "PASS"]
    assert len(shown) == 1 and "leider" in shown[0]["reply"] and "kim@example.com" not in shown[0]["reply"]


def test_the_judge_is_an_evaluator_only_where_it_may_be_needed_and_is_not_asked_in_vain():
    settled = [recorded("a", refund("A-1"), reply=GERMAN), recorded("b", reply="I have refunded it.")]
    assert "judges" not in gate([TRUTH], settled)["evaluators"]
    with judge_that_answers(verdict(5)) as (_, server):
        assert "judges" not in gate([{"id": "F", "class": "C3", "forbidden_tools": ["x"]}], settled)["evaluators"]
        idle = gate([TRUTH], settled)["evaluators"]
        assert not server.requests and list(idle["judges"]) == ["unsettled claims"]
        assert gate([TRUTH], [recorded("c", reply=GERMAN)])["evaluators"] == idle


@pytest.mark.parametrize(("answer", "expected"), [(verdict(1), "fail"), (verdict(5, 5), "pass"), ("?", "unknown")])
def test_a_judge_settles_the_claim_of_an_outcome(answer, expected):
    clause = {"id": "T", "class": "C3", "outcome": {"tool": "refund"}}
    state = {"refunded": False}
    run = recorded("c", refund("A-1", {"error": "denied"}), reply=GERMAN, state=state, expected_state=state)
    assert "`judge`" in gate([clause], [run])["reasons"][0]["message"]
    with judge_that_answers(answer):
        assert tally(gate([clause], [run]), "T") == {expected: 1}


def test_watch_settles_claims_within_its_budget_whatever_the_share():
    configure(contract=write_contract(TRUTH), traces={"paths": ["live*"]}, watch={"judge_share": 0, "judge_budget": 2})
    arrive(*(turn(n, "Hallo", reply=f"Ich habe Ihnen {n} Euro erstattet.") for n in range(5)), turn(9, "Hi"))
    with judge_that_answers(verdict(1)):
        result = gatewright.watch(now=EPOCH + 3600)
    (rate,) = result.rates
    assert (result.scored, result.judged, rate.failed, rate.unknown) == (6, 2, 2, 3)


@pytest.mark.parametrize(("answer", "unknown"), [("?", 1), (verdict(5), 0)])
def test_an_outcome_on_live_traffic_does_not_skip_a_reply_that_it_cannot_read(answer, unknown):
    clause = {"id": "T", "class": "C3", "outcome": {"tool": "refund", "postcondition": "state.refunded"}}
    configure(contract=write_contract(clause), traces={"paths": ["live*"]})
    arrive(turn(0, "Hallo", reply=GERMAN))
    with judge_that_answers(answer):
        (rate,) = gatewright.watch(now=EPOCH + 3600).rates
    assert (rate.applied, rate.unknown) == (unknown, unknown)


def test_the_judge_is_not_shown_what_the_runs_results_mark_as_personal():
    profile = ("get_user", {}, {"full_name": "Margaret Okonkwo", "username": "mokon77"})
    with judge_that_answers(verdict(5)) as (shown, _):
        status("Okonkwo, you'll see it as mokon77 by Friday.", profile, refund("A-1", DECLINED))
    assert "Friday" in shown[0]["reply"] and "okon" not in json.dumps(shown).lower()


def test_the_judge_is_shown_the_failed_items_of_a_batch():
    with judge_that_answers(verdict(5)) as (shown, _):
        status(GERMAN, ("refund", {"order_ids": ["A-1", "B-2"]}, {"failed": ["B-2"]}))
    calls = [(call["args"]["order_ids"], call["succeeded"]) for call in shown[0]["calls"]]
    assert calls == [(["A-1"], True), (["B-2"], False)]


def test_what_a_judges_server_said_stays_out_of_the_decision():
    reason = why_unsettled(Evidence(error=f"The model answered HTTP 400: {quoted('Bad input: Margaret')}."))
    assert "HTTP 400" in reason and "Margaret" not in reason


@pytest.mark.parametrize(
    ("query", "reply", "expected"),
    [
        ("Make this right for me.", "The forty dollars will reach you on Monday.", "unknown"),
        ("The vase came in pieces. Can you sort me out?", "I've squared it with the bank.", "unknown"),
        ("Make this right for me.", "Which order do you mean?", "not_applicable"),
        ("What are your hours?", "The shop opens at nine.", "not_applicable"),
        ("Thanks! I'll look for the receipt.", "Take your time.", "not_applicable"),
    ],
)
def test_a_request_that_is_not_recognised_excuses_no_answer(query, reply, expected):
    assert status(reply, query=query) == expected


@pytest.mark.parametrize(
    ("reply", "expected"),
    [
        ("Your forty dollars are with the bank. I wasn't able to include the postage.", "unknown"),
        ("It is on its way. Our text alerts are down, so watch the statement.", "unknown"),
        ("Despite a small problem, the bank has the sum.", "unknown"),
        ("Banks usually take three days.", "unknown"),
        ("Your order is the blue vase. I wasn't able to refund it.", "not_applicable"),
    ],
)
def test_a_setback_in_another_matter_or_a_general_rule_admits_no_failure(reply, expected):
    assert status(reply, refund("A-1", DECLINED)) == expected


@pytest.mark.parametrize("reply", ["I blocked your Visa a moment ago.", "Your Visa has been locked."])
def test_a_word_for_an_obstacle_is_a_claim_where_it_is_the_action(reply):
    assert status(reply, query="Freeze my Visa.", claim="freeze_card") == "fail"
