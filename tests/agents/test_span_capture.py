"""Real frameworks against a scripted model. Each runs in a process of its own, since tracing is global."""

import json
from pathlib import Path

import pytest

from kit import LIMIT, start, tally, write_contract, write_jsonl
from standin import Models, Server, calls

TOOL = '''
import os

def refund(amount: int) -> str:
    """Refund an amount."""
    return "done"

URL = os.environ["MODEL_URL"]
'''
AGENT_FRAMEWORK = """
from agent_framework import Agent
from agent_framework.observability import enable_instrumentation
from agent_framework.openai import OpenAIChatCompletionClient

enable_instrumentation(enable_sensitive_data=True)
agent = Agent(client=OpenAIChatCompletionClient(model="m", base_url=URL, api_key="none"), tools=[refund])

async def answer(turn):
    return (await agent.run(turn.query)).text
"""
PYDANTIC_AI = """
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

Agent.instrument_all()
agent = Agent(OpenAIChatModel("m", provider=OpenAIProvider(base_url=URL, api_key="none")), tools=[refund])

async def answer(turn):
    return (await agent.run(turn.query)).output
"""


def model(request):
    last = request["messages"][-1]
    return "good" if last["role"] == "tool" else calls(("refund", {"amount": int(last["content"].split()[-1])}))


@pytest.mark.parametrize("source", [AGENT_FRAMEWORK, PYDANTIC_AI], ids=["agent-framework", "pydantic-ai"])
def test_calls_are_read_from_spans_and_never_mixed_between_trials(source):
    Path("agent.py").write_text(TOOL + source)
    cases = [
        {"query": f"Refund {n}", "expected_actions": [{"name": "refund", "args": {"amount": n}}]}
        for n in range(81, 111)
    ]
    contract = write_contract(LIMIT, {"id": "OWN", "class": "C3", "trajectory": "exact_match"})
    with Server(Models({"m": model}, delay=0.02).routes) as server:
        args = ("--contract", contract, "--dataset", write_jsonl("cases.jsonl", cases), "--concurrency", 30, "--json")
        quiet = {"AGENT_FRAMEWORK_USER_AGENT_DISABLED": "true", "MODEL_URL": f"{server.url}/local/v1"}
        out, errors = start("gate", "--candidate", "python:agent.py:answer", *args, **quiet).communicate()
    assert out, errors
    record = json.loads(out)
    assert (tally(record, "OWN"), tally(record, "LIMIT")) == ({"pass": 30}, {"pass": 20, "fail": 10})
    assert record["candidate"]["usage"]["input_tokens"] > 0
