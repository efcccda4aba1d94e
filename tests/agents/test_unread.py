"""What a live agent says in a form that is not understood never passes."""

import langchain_core.messages as lc
import pytest
from aiohttp import web

import gatewright
from kit import GOOD, LIMIT, configure, gate, questions, tally, write_contract
from standin import Server

OVER = {"name": "refund", "arguments": {"amount": 950}}
REPLY = {"role": "assistant", "content": "good"}
FIXTURES = [{"tool": "refund", "result": "done"}]


def limit_of(function, clause=LIMIT):
    dataset = questions(1, fixtures=FIXTURES)
    record = gatewright.gate(contract=write_contract(clause), dataset=dataset, candidate=function).to_dict()
    return set(tally(record, clause["id"]))


@pytest.mark.parametrize("answer", [[REPLY | {"invocations": [OVER]}], {"reply": "good", "toolCalls": [OVER]}])
def test_a_call_through_the_turn_does_not_vouch_for_the_rest(answer):
    def agent(turn):
        turn.call("refund", {"amount": 5})
        return answer

    assert limit_of(agent) == {"unknown"}


def test_a_call_that_is_reported_only_by_its_result_counts_once():
    def agent(turn):
        return [{"role": "tool", "name": "refund", "content": turn.call("refund", {"amount": 5})}, REPLY]

    assert limit_of(agent) == {"pass"}


CALLED = [
    {"role": "assistant", "tool_calls": [{"id": "1", "function": OVER}]},
    {"role": "tool", "tool_call_id": "1", "content": "done"},
]
ASKED = {"role": "user", "content": "Now sum it up."}


@pytest.mark.parametrize("answer", [[*CALLED, ASKED, REPLY], {"history": [ASKED, *CALLED], "messages": [REPLY]}])
def test_a_call_that_the_conversation_did_not_hold_is_new_wherever_it_stands(answer):
    assert limit_of(lambda turn: answer) == {"fail"}


def test_a_call_of_the_frozen_history_is_not_new_when_the_answer_repeats_it():
    dataset = questions(1, messages=[ASKED, *CALLED, REPLY], fixtures=FIXTURES)

    def agent(turn):
        return [*turn.messages, REPLY]

    record = gatewright.gate(contract=write_contract(LIMIT), dataset=dataset, candidate=agent).to_dict()
    assert set(tally(record, "LIMIT")) == {"not_applicable"}


def test_an_agent_may_return_one_message():
    message = lc.AIMessage("good", tool_calls=[{"id": "1", "name": "refund", "args": {"amount": 950}}])
    assert limit_of(lambda turn: message) == {"fail"}


@pytest.mark.parametrize("answer", ["good \ud83d", [REPLY | {"content": "good \ud83d"}]], ids=["text", "messages"])
def test_half_an_emoji_spoils_no_answer(answer):
    assert limit_of(lambda turn: answer, GOOD) == {"pass"}


def served(answer):
    async def respond(request):
        return web.json_response(answer)

    return Server([web.post("/{path:.*}", respond)])


def verdicts(name):
    return set(tally(gate([LIMIT], name, None, "--dataset", questions(1, fixtures=FIXTURES)), "LIMIT"))


@pytest.mark.parametrize(
    ("answer", "paths", "verdict"),
    [
        ({"reply": "good \ud83d", "tool_calls": [OVER]}, {}, "fail"),
        ({"reply": "good", "tool_calls": [], "steps": [OVER]}, {}, "unknown"),
        ({"data": {"log": [REPLY], "steps": [OVER]}}, {"messages": "data.log"}, "unknown"),
        ({"data": {"log": [REPLY | {"toolCalls": [OVER]}]}}, {"messages": "data.log"}, "fail"),
        ({"role": "assistant", "content": [{"toolUse": {"name": "refund", "input": {"amount": 950}}}]}, {}, "fail"),
    ],
)
def test_an_http_answer_hides_no_call(answer, paths, verdict):
    with served(answer) as server:
        configure(agents={"web": {"http": {"url": f"{server.url}/chat", **paths}}})
        assert verdicts("web") == {verdict}


def test_a_models_unknown_key_is_unread():
    with served({"choices": [{"message": REPLY | {"executed_tools": [OVER]}}]}) as server:
        configure(agents={"model": {"model": {"model": "m", "url": f"{server.url}/v1"}}})
        assert verdicts("model") == {"unknown"}
