"""Real frameworks against a scripted model. Each runs in a process of its own, since tracing is global."""

import json
from pathlib import Path

import pytest

from kit import LIMIT, configure, start, tally, write_contract, write_jsonl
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


SCRIPTED = """
import asyncio

from opentelemetry import context, trace
from pydantic_ai import Agent, DeferredToolRequests, DeferredToolResults, ToolApproved
from pydantic_ai.messages import ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models.function import FunctionModel

Agent.instrument_all()
tracer = trace.get_tracer("app")
both = asyncio.Barrier(2)

def build(amount, approval=False):
    script = iter([ToolCallPart("refund", {"amount": amount}), TextPart("good")])
    model = FunctionModel(lambda messages, info: ModelResponse(parts=[next(script)]))
    agent = Agent(model, output_type=[str, DeferredToolRequests])
    agent.tool_plain(refund, requires_approval=approval)
    return agent

def work(turn, parent=None):
    if parent:
        context.attach(parent)
    return build(int(turn.query)).run_sync(turn.query).output

def in_thread(*args):
    return asyncio.get_running_loop().run_in_executor(None, *args)

async def together(start):
    await both.wait()
    result = await start()
    await both.wait()
    return result

async def plain(turn):
    return (await build(int(turn.query)).run(turn.query)).output

async def overridden(turn):
    agent = build(9, approval=True)
    first = await agent.run(turn.query)
    approvals = {first.output.approvals[0].tool_call_id: ToolApproved(override_args={"amount": int(turn.query)})}
    results = DeferredToolResults(approvals=approvals)
    return (await agent.run(message_history=first.all_messages(), deferred_tool_results=results)).output

async def alone(turn):
    return await in_thread(work, turn)

async def mixed(turn):
    await build(1).run(turn.query)
    return await together(lambda: in_thread(work, turn))

async def with_parent(turn):
    with tracer.start_as_current_span("request"):
        return await together(lambda: in_thread(work, turn, context.get_current()))

async def with_export(turn):
    await together(lambda: in_thread(lambda: tracer.start_span("POST", attributes={"http.method": "POST"}).end()))
    return await plain(turn)

async def outlasting(turn):
    while turn.query == "9" and not os.path.exists("torn_down"):
        await asyncio.sleep(0.01)
    return await plain(turn)

async def timed_only(turn):
    tracer.start_span("chat", attributes={"gen_ai.operation.name": "chat"}).end()
    call = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": {"amount": int(turn.query)}}}
    return [{"role": "assistant", "tool_calls": [call]}, {"role": "assistant", "content": "good"}]
"""


def gate_scripted(function, concurrency=2, **environment):
    """Gate one of the scripted agents on a refund within the limit and one over it. Return the printed record."""
    Path("agent.py").write_text(TOOL + SCRIPTED)
    cases = [{"query": amount, "fixtures": [{"tool": "lookup", "result": "ok"}]} for amount in ("9", "900")]
    args = ("--contract", write_contract(LIMIT), "--dataset", write_jsonl("cases.jsonl", cases), "--json")
    args += ("--candidate", f"python:agent.py:{function}", "--concurrency", concurrency)
    out, errors = start("gate", *args, MODEL_URL="", **environment).communicate()
    assert out, errors
    return out


@pytest.mark.parametrize(
    ("function", "concurrency"),
    [("overridden", 2), ("alone", 1), ("with_parent", 2), ("with_export", 2), ("timed_only", 2)],
)
def test_each_trial_is_judged_by_the_calls_that_it_ran(function, concurrency):
    assert tally(json.loads(gate_scripted(function, concurrency)), "LIMIT") == {"pass": 1, "fail": 1}


def test_work_that_cannot_be_attributed_leaves_the_running_trials_unknown():
    out = gate_scripted("mixed")
    assert tally(json.loads(out), "LIMIT") == {"unknown": 2}
    assert "asyncio.to_thread" in out


def test_an_incomplete_trace_keeps_its_calls_and_cannot_pass():
    record = json.loads(gate_scripted("plain", OTEL_SPAN_ATTRIBUTE_COUNT_LIMIT="12"))
    assert tally(record, "LIMIT") == {"unknown": 1, "fail": 1}


def test_a_hooks_own_spans_are_no_trials_work():
    Path("hooks.py").write_text(
        "from pathlib import Path\nfrom opentelemetry import trace\n\n"
        "def teardown(environment):\n"
        "    attributes = {'gen_ai.tool.name': 'refund', 'gen_ai.tool.call.arguments': '{\"amount\": 900}'}\n"
        "    trace.get_tracer('hook').start_span('x', attributes=attributes).end()\n"
        "    Path('torn_down').touch()\n"
    )
    configure(hooks={"teardown": "hooks.py:teardown"})
    assert tally(json.loads(gate_scripted("outlasting")), "LIMIT") == {"pass": 1, "fail": 1}
