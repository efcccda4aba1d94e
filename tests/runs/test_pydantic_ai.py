"""The messages of real Pydantic AI runs."""

import json

import pytest
from pydantic_ai import Agent, ImageUrl, ModelRetry
from pydantic_ai.messages import ModelResponse, TextPart, ThinkingPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

from gatewright.agents.answers import read_answer
from gatewright.traces.formats.plain import read_plain


@pytest.fixture(scope="module")
def result():
    steps = iter(
        [
            [ThinkingPart("Too much?"), ToolCallPart("refund", '{"amount": 900}'), ToolCallPart("find", None)],
            [TextPart("Trying less."), ToolCallPart("refund", {"amount": 9})],
            [TextPart("Done.")],
        ]
    )
    agent = Agent(FunctionModel(lambda messages, info: ModelResponse(parts=next(steps))), system_prompt="Be kind.")

    @agent.tool_plain
    def refund(amount: int):
        if amount > 100:
            raise ModelRetry("Too high")
        return {"refunded": amount}

    @agent.tool_plain
    def find():
        return "A-1"

    return agent.run_sync(["Refund me", ImageUrl("http://127.0.0.1/receipt.png")])


def test_recorded_and_live_messages_give_the_same_calls(result):
    recorded = read_plain({"messages": json.loads(result.all_messages_json())})
    live = read_answer(result.all_messages(), "a", [{"role": "user", "content": "Refund me"}])
    assert recorded.query == "Refund me"
    for run in (recorded, live):
        assert (run.unread, run.reply) == ([], "Done.")
        assert [(call.step, call.name, call.args, call.ok) for call in run.calls] == [
            (1, "refund", {"amount": 900}, False),
            (1, "find", {}, True),
            (2, "refund", {"amount": 9}, True),
        ]


@pytest.mark.parametrize("index", [0, 1])
def test_a_part_of_an_unknown_kind_is_named(result, index):
    messages = json.loads(result.all_messages_json())
    messages[index]["parts"].append({"part_kind": "side-effect", "content": "paid"})
    run = read_plain({"messages": messages})
    assert (run.unread, run.calls) == (["side-effect"], None)
