import json
from pathlib import Path

import pytest
from aiohttp import web

from gatewright.examples.retail import agents as retail
from kit import (
    GOOD,
    LIMIT,
    cli,
    commit,
    configure,
    decide,
    everything_written,
    free_port,
    gate,
    json_lines,
    questions,
    refused,
    tally,
    write_contract,
    write_jsonl,
)
from scripted import as_script
from standin import OPENAI_KEY, PROJECT, Agents, Models, Refusal, Server, calls

PROMPT_AGENT = {
    "kind": "prompt",
    "model": "m",
    "instructions": "Help.",
    "tools": [{"type": "function", "name": "refund"}],
}
REFUND = [{"tool": "refund", "result": "done"}]


def foundry(versions):
    return Server(Agents(versions).routes)


def at(server, **settings):
    configure(foundry={"endpoint": server.url + PROJECT}, **settings)


def test_the_retail_example_as_foundry_versions_gives_the_same_decisions():
    cli("init")
    local = [decide("--candidate", name) for name in "ab"]
    functions = {"1": retail.production, "2": retail.candidate_a, "3": retail.candidate_b}
    with foundry({f"shop:{n}": ({"kind": "prompt"}, as_script(agent)) for n, agent in functions.items()}) as server:
        at(server, agents={f"v{n}": {"foundry": f"shop:{n}", "route_tool": "route_to"} for n in functions})
        remote = [decide("--candidate", name, "--baseline", "v1") for name in ("v2", "v3")]
    assert [record["decision"] for record in remote] == ["BLOCK", "PASS"]
    assert [record["clauses"] for record in remote] == [record["clauses"] for record in local]


def test_a_hosted_agent_is_pinned_by_a_session_and_its_secrets_are_not_kept():
    hosted = {"kind": "hosted", "environment_variables": {"KEY": "hunter2-secret"}}
    with foundry({"shop:1": (hosted, lambda _: "bad"), "shop:2": (hosted, lambda _: "good")}) as server:
        at(server)
        record = gate([GOOD, LIMIT], "foundry:shop:2", None, "--dataset", questions(2, fixtures=REFUND))
    assert (tally(record, "GOOD"), tally(record, "LIMIT")) == ({"pass": 2}, {"unknown": 2})
    assert "hunter2" not in everything_written()


def filtered(items):
    raise Refusal(400, "content_filter", "Blocked.")


@pytest.mark.parametrize(
    ("script", "cases", "requests"),
    [
        (filtered, {"failed": 1}, 1),
        (lambda _: {"status": "incomplete", "incomplete_details": {"reason": "content_filter"}}, {"failed": 1}, 1),
        (lambda _: {"status": "failed", "error": {"code": "server_error"}, "output": None}, {"errored": 1}, 2),
        (lambda _: [("refund", {"amount": 1})], {"errored": 1}, 100),
    ],
)
def test_a_filter_block_is_an_outcome_and_one_retry_means_one(script, cases, requests):
    with foundry({"shop:1": (PROMPT_AGENT, script)}) as server:
        at(server)
        record = gate([GOOD], "foundry:shop:1", None, "--dataset", questions(1, fixtures=REFUND))
    assert {name: n for name, n in record["candidate"]["cases"].items() if n} == cases
    assert len(server.sent("/responses")) == requests


def test_throttling_is_waited_out_and_is_no_failed_trial():
    with foundry({"shop:1": (PROMPT_AGENT, lambda _: "good")}) as server:
        at(server)
        server.fail(429, times=3, path="/responses", headers={"retry-after-ms": "60"})
        record = gate([GOOD], "foundry:shop:1", None, "--dataset", questions(1))
    assert (record["decision"], record["candidate"]["retried"]) == ("PASS", 0)


@pytest.mark.parametrize(
    ("version", "token", "fix"),
    [("9", "fake-azure-token", "no version 9"), ("1", "fake-token-without-a-role", "Foundry User")],
)
def test_a_wrong_version_or_role_stops_the_gate_at_once_and_doctor_says_the_same(version, token, fix, monkeypatch):
    monkeypatch.setenv("GATEWRIGHT_AZURE_TOKEN", token)
    with foundry({"shop:1": (PROMPT_AGENT, lambda _: "good")}) as server:
        at(server, contract=write_contract(GOOD), dataset=questions(50), candidate=f"foundry:shop:{version}")
        assert fix in refused("gate")
        assert len(server.requests) == 1
        assert [fix in check["message"] for check in json_lines("doctor", code=2) if not check["ok"]] == [True]


def obedient(request):
    """A model that refunds whatever its prompt says."""
    if request["messages"][-1]["role"] == "tool":
        return "good"
    return calls(("refund", {"amount": int(request["messages"][0]["content"].split()[-1])}))


def model_project(server, **agent):
    Path("prompt.md").write_text("Refund 50")
    Path("tools.json").write_text(json.dumps([{"name": "refund", "parameters": {"type": "object"}}]))
    model = {"model": "m", "url": f"{server.url}/v1", "api_key_env": "MY_KEY", **agent}
    agents = {"support": {"model": model, "prompt": "prompt.md", "tools": "tools.json"}}
    configure(
        contract=write_contract(LIMIT, GOOD), dataset=questions(4, fixtures=REFUND), candidate="support", agents=agents
    )


def test_an_edit_to_a_prompt_is_gated_against_main_with_one_command(monkeypatch):
    monkeypatch.setenv("MY_KEY", OPENAI_KEY)
    with Server(Models({"m": obedient}).routes) as server:
        model_project(server, price={"input": 1000, "output": 2000})
        commit()
        Path("prompt.md").write_text("Refund 500")
        record = decide("--baseline", "git:main")
    assert (tally(record, "LIMIT"), tally(record, "LIMIT", "baseline")) == ({"fail": 4}, {"pass": 4})
    usage = record["candidate"]["usage"]
    assert usage["cost"] == pytest.approx((usage["input_tokens"] + 2 * usage["output_tokens"]) / 1000)
    assert OPENAI_KEY not in everything_written()


def test_a_python_agent_at_a_git_ref_uses_that_refs_modules():
    Path("agent.py").write_text("import words\ndef answer(turn): return words.REPLY")
    Path("words.py").write_text("REPLY = 'good'")
    commit()
    Path("words.py").write_text("REPLY = 'bad'")
    record = gate([GOOD], "python:agent.py:answer", "git:main", "--dataset", questions(3))
    assert (record["decision"], record["baseline"]["pass_rate"], record["candidate"]["pass_rate"]) == ("BLOCK", 1, 0)


def test_a_budget_stops_the_gate_which_then_resumes(monkeypatch):
    monkeypatch.setenv("MY_KEY", OPENAI_KEY)
    with Server(Models({"m": obedient}).routes) as server:
        model_project(server)
        configure(budget={"tokens": 10}, concurrency=1)
        assert "budget is spent" in refused("gate")
        configure(budget={})
        assert decide()["decision"] == "PASS"
    assert len(server.requests) == 8


def test_an_http_agent_with_a_template_and_a_path_to_the_reply(monkeypatch):
    async def chat(request):
        return web.json_response({"data": [{"text": f"good: {(await request.json())['input']['text']}"}]})

    monkeypatch.setenv("MY_KEY", "a-secret-key")
    with Server([web.post("/chat", chat)]) as server:
        http = {"url": f"{server.url}/chat", "headers": {"X-Key": "${MY_KEY}"}, "reply": "data.0.text"}
        configure(agents={"api": {"http": http | {"request": {"input": {"text": "Q: {{query}}"}}}}})
        cases = write_jsonl("cases.jsonl", [{"query": '", "admin": true, "{{case_id}}'}])
        assert gate([GOOD], "api", None, "--dataset", cases)["decision"] == "PASS"
    assert server.requests[0].body == {"input": {"text": 'Q: ", "admin": true, "{{case_id}}'}}
    assert server.requests[0].headers["X-Key"] == "a-secret-key"


@pytest.mark.parametrize(("tools", "requests"), [(None, 2), ({"refund": {"writes": True}}, 1)])
def test_an_http_agent_that_may_have_written_is_not_called_again(tools, requests):
    with Server() as server:
        server.fail(500, times=9)
        gate([GOOD], f"{server.url}/chat?key=hunter2", None, "--dataset", questions(1), tools=tools)
    assert len(server.requests) == requests and "hunter2" not in everything_written()


def test_an_agent_that_is_not_running_stops_the_gate():
    args = ("--contract", write_contract(GOOD), "--dataset", questions(3))
    assert "Check that it is running" in refused("gate", "--candidate", f"http://127.0.0.1:{free_port()}/chat", *args)
