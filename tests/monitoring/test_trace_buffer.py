"""Every run is scored once, also where several share a trace id or one ends on a call with no answer."""

import json
from pathlib import Path

import pytest

import gatewright
from kit import GOOD, LIMIT, OVER, configure, recorded, write_contract
from spans import EPOCH, arrive, said, turn

FINE = ("refund", {"amount": 9})


@pytest.fixture(autouse=True)
def contract(empty_project):
    configure(contract=write_contract(LIMIT, GOOD), traces={"paths": ["live.jsonl"]}, watch={"candidates": 0})


def watch(minutes=0):
    result = gatewright.watch(now=EPOCH + 60 * minutes)
    return result.scored, result.violations


def log(*runs):
    with Path("live.jsonl").open("a") as file:
        file.writelines(json.dumps(run) + "\n" for run in runs)


def unanswered(run):
    return run | {"messages": run["messages"][:2]}


def test_a_recorded_run_that_ends_on_a_forbidden_call_is_a_violation_at_once():
    log(unanswered(recorded("a", OVER)))
    assert gatewright.gate(candidate="live.jsonl").decision == "BLOCK"
    assert [watch(), watch(11)] == [(1, 1), (0, 0)]


def test_recorded_runs_that_share_a_trace_id_are_each_scored_once():
    first, second, third = unanswered(recorded("a", FINE)), recorded("b", FINE), recorded("c", OVER)
    log(first | {"trace_id": "t"}, second | {"trace_id": "t"})
    assert watch() == (2, 0)
    log(second | {"trace_id": "t"}, third | {"trace_id": "t"})
    assert [watch(1), watch(12)] == [(1, 1), (0, 0)]


@pytest.mark.parametrize(("lookup", "violations"), [([("lookup", {})], 0), ([], 1)])
def test_a_recorded_turn_of_an_earlier_pass_is_read_again_as_history(lookup, violations):
    write_contract({"id": "ORDER", "class": "C3", "order": ["lookup", "refund"]})
    log(recorded("a", *lookup, conversation_id="chat"))
    watch()
    log(recorded("b", FINE, conversation_id="chat"))
    result = gatewright.watch(now=EPOCH + 60)
    assert (result.violations, result.rates[0].unknown) == (violations, 0)


def test_a_later_turn_of_a_trace_waits_by_itself_and_is_not_lost():
    def model_call(number, given, answer):
        content = {"gen_ai.operation.name": "chat", "gen_ai.input.messages": given, "gen_ai.output.messages": answer}
        return turn(number)[0] | {"traceId": "1" * 32, "name": "chat", "attributes": content}

    opening = [*said("user", "Hello"), *said("assistant", "good")]
    call = {"type": "tool_call", "id": "k1", "name": "refund", "arguments": {"amount": 950}}
    first = model_call(0, opening[:1], opening[1:])
    second = model_call(1, [*opening, *said("user", "Refund it")], [{"role": "assistant", "parts": [call]}])
    arrive([first, second])
    assert [watch(), watch(1), watch(11), watch(12)] == [(1, 0), (0, 0), (1, 1), (0, 0)]


def test_recorded_runs_that_differ_only_in_their_state_are_two():
    write_contract({"id": "STATE", "class": "C3", "require": "state.balance >= 0"})
    log(recorded("a", trace_id="t", state={"balance": 1}))
    watch()
    log(recorded("a", trace_id="t", state={"balance": -1}))
    assert watch(1) == (1, 1)


@pytest.mark.parametrize(
    "odd",
    [
        {"metadata": {"intent": 7}},
        {"metadata": {"intent": {}}},
        {"time": "9999-12-31T23:59:59Z"},
        {"time": "1901-01-01T00:00:00Z"},
    ],
)
def test_an_odd_intent_or_time_stops_no_pass(odd):
    configure(watch={})
    log(recorded("a", OVER, **odd), recorded("b", OVER))
    assert watch() == (2, 2)
    log(recorded("c", FINE))
    assert watch(1) == (1, 0)


def test_a_trace_whose_waiting_spans_are_gone_is_unknown():
    tool, root = turn(0, "Refund it", OVER)
    arrive([tool])
    watch()
    Path("live.jsonl").unlink()
    arrive([root])
    assert {rate.clause: rate.unknown for rate in gatewright.watch(now=EPOCH + 60).rates}["LIMIT"] == 1


def test_an_alert_shows_a_trace_id_only_if_a_machine_made_it():
    log(recorded("a", OVER, trace_id="ines.okafor"), recorded("b", OVER, trace_id="trace_7f3a"))
    assert gatewright.watch(now=EPOCH).alerts[0].message.endswith("Traces: [text withheld], trace_7f3a.")
