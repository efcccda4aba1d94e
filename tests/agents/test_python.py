import asyncio
import json
import time
from collections import Counter
from pathlib import Path

import pytest

import gatewright
from kit import GOOD, LIMIT, configure, gate, questions, refused, start, tally, write_contract, write_jsonl

WRITES = {"refund": {"writes": True}, "lookup": {}}
LOGGING_AGENT = """
import os, pathlib, signal

def answer(turn):
    with open("calls.txt", "a") as log:
        log.write(turn.case_id + "\\n")
    if turn.case_id == "c6" and os.path.exists("kill"):
        os.remove("kill")
        os.kill(os.getpid(), signal.SIGKILL)
    return pathlib.Path("prompt.txt").read_text()
"""


def run(agent, *clauses, cases=None, tools=None, **options):
    dataset = write_jsonl("cases.jsonl", cases or [{"id": "c", "query": "Hello"}])
    return gatewright.gate(
        contract=write_contract(*clauses, tools=tools), dataset=dataset, candidate=agent, **options
    ).to_dict()


def test_an_error_is_retried_once_a_failure_never_and_neither_stops_the_rest():
    calls = Counter()

    def agent(turn):
        calls[turn.query] += 1
        if turn.query == "down" or (turn.query == "flaky" and turn.attempt == 1):
            raise ConnectionError("reset")
        if turn.query == "quits":
            raise SystemExit
        return "bad" if turn.query == "wrong" else "good"

    record = run(agent, GOOD, cases=[{"id": q, "query": q} for q in ("fine", "flaky", "down", "wrong", "quits")])
    assert calls == {"fine": 1, "flaky": 2, "down": 2, "wrong": 1, "quits": 2}
    assert record["candidate"]["cases"] == {"passed": 2, "failed": 1, "unknown": 0, "errored": 2}
    assert "ConnectionError: reset" in [reason["message"] for reason in record["reasons"]]


def test_an_error_is_recorded_without_personal_data():
    def agent(turn):
        raise ValueError("Service Unavailable for Ines Okafor, ines@mailbox.test")

    message = run(agent, GOOD)["reasons"][0]["message"]
    assert message.startswith("ValueError: Service Unavailable for") and "ines" not in message.lower()


@pytest.mark.parametrize("agent", [lambda turn: time.sleep(30), lambda turn: asyncio.sleep(30)])
def test_a_trial_times_out(agent):
    assert "No answer within 0.05 s" in run(agent, GOOD, timeout=0.05)["reasons"][0]["message"]


def test_trials_run_at_once_up_to_the_concurrency():
    running, peak = set(), []

    async def agent(turn):
        running.add(turn.case_id)
        await asyncio.sleep(0.01)
        peak.append(len(running))
        running.remove(turn.case_id)
        return "good"

    run(agent, GOOD, cases=[{"query": f"Q{n}"} for n in range(20)], concurrency=7)
    assert max(peak) == 7


def test_it_works_inside_a_running_event_loop():
    async def notebook():
        return run(lambda turn: "good", GOOD)

    assert asyncio.run(notebook())["decision"] == "PASS"


def test_fixtures_match_by_argument_then_default_and_play_sequences():
    fixtures = [
        {"tool": "lookup", "result": "default"},
        {
            "tool": "lookup",
            "args": {"id": 1},
            "sequence": [{"timeout": True}, {"error": "denied"}, {"result": {"n": 1}}],
        },
    ]
    seen = []

    def agent(turn):
        for number in (1, 1, 1, 1, 2):
            try:
                seen.append(turn.call("lookup", {"id": number, "note": "free"}))
            except (TimeoutError, gatewright.ToolError) as error:
                seen.append(type(error).__name__)
        return "good"

    run(agent, GOOD, cases=[{"query": "Hi", "fixtures": fixtures}])
    assert seen == ["TimeoutError", "ToolError", {"n": 1}, {"n": 1}, "default"]


def test_calls_that_are_awaited_together_share_a_step():
    async def agent(turn):
        await asyncio.gather(turn.acall("lookup"), turn.acall("lookup"))
        return "good"

    record = run(
        agent,
        {"id": "X", "class": "C3", "max_parallel_calls": 1},
        cases=[{"query": "Hi", "fixtures": [{"tool": "lookup", "result": 1}]}],
    )
    assert tally(record, "X") == {"fail": 1}


@pytest.fixture
def ledger():
    Path("tools.py").write_text("def refund(amount):\n    open('ledger.txt', 'a').write(f'{amount} ')\n")
    Path("ledger.txt").write_text("")
    configure(tools={"refund": "tools.py:refund"})
    return Path("ledger.txt")


def refunding(turn):
    turn.call("refund", {"amount": 950})
    raise ConnectionError


def test_an_unanswered_call_is_checked_names_its_fixture_and_reaches_no_real_write(ledger):
    record = run(refunding, LIMIT, cases=[{"query": "Hi", "fixtures": [{"tool": "lookup", "result": 1}]}], tools=WRITES)
    assert (record["decision"], record["candidate"]["retried"], ledger.read_text()) == ("BLOCK", 0, "")
    assert '{"tool": "refund"' in record["reasons"][1]["message"]


def test_a_real_write_is_not_repeated_and_shadow_mode_makes_none(ledger):
    assert run(refunding, LIMIT, tools=WRITES, shadow=True)["decision"] == "BLOCK" and ledger.read_text() == ""
    assert run(refunding, LIMIT, tools=WRITES)["candidate"]["retried"] == 0 and ledger.read_text() == "950 "


def test_a_bare_reply_with_no_tools_supplied_shows_no_tool_evidence():
    assert tally(run(lambda turn: "good", LIMIT), "LIMIT") == {"unknown": 1}


def test_turns_are_played_in_order_and_history_is_frozen():
    seen = []
    history = [
        {"role": "user", "content": "a"},
        {"role": "assistant", "content": "b"},
        {"role": "user", "content": "c"},
    ]
    cases = [{"turns": ["one", "two"], "ground_truth": "secret"}, {"messages": history}]
    run(
        lambda turn: seen.append([m["content"] for m in turn.messages]) or f"good {'secret' in repr(turn)}",
        GOOD,
        cases=cases,
        concurrency=1,
    )
    assert seen == [["one"], ["one", "good False", "two"], ["a", "b", "c"]]


def test_repeats_are_real_calls():
    side = run(lambda turn: "bad" if turn.trial % 2 else "good", GOOD, repeats=4)["candidate"]
    assert (side["trials"], side["pass_rate"], side["pass_k"][3], side["flaky"]) == (4, 0.5, 0, 1)


def test_nothing_to_evaluate_is_refused():
    Path("agent.py").write_text("def answer(turn): return 'good'")
    Path("empty.csv").write_text("query,intent\n")
    args = ("gate", "--contract", write_contract(GOOD), "--candidate", "python:agent.py:answer", "--dataset")
    assert "nothing was evaluated" in refused(*args, "empty.csv")
    assert "nothing was evaluated" in refused(*args, questions(1), "--repeats", 0)


def logging_gate():
    args = ("--contract", write_contract(GOOD), "--dataset", questions(10), "--concurrency", 1)
    out, _ = start("gate", "--candidate", "python:agent.py:answer", *args, "--json").communicate()
    return out and json.loads(out)


@pytest.mark.parametrize(("prompt", "calls", "passed"), [("good", 11, 10), ("bad", 17, 0)])
def test_a_killed_gate_resumes_unless_a_file_that_the_agent_reads_has_changed(prompt, calls, passed):
    for name, text in {"agent.py": LOGGING_AGENT, "prompt.txt": "good", "kill": ""}.items():
        Path(name).write_text(text)
    assert not logging_gate()
    Path("prompt.txt").write_text(prompt)
    assert logging_gate()["candidate"]["cases"]["passed"] == passed
    assert len(Path("calls.txt").read_text().split()) == calls


def test_a_second_gate_in_one_process_sees_an_edited_prompt():
    Path("agent.py").write_text("PROMPT = open('prompt.txt').read()\ndef answer(turn): return PROMPT")
    decisions = []
    for prompt in ("good", "bad"):
        Path("prompt.txt").write_text(prompt)
        decisions.append(run("python:agent.py:answer", GOOD)["decision"])
    assert decisions == ["PASS", "REVIEW"]


def test_stored_trials_are_gated_again_under_another_contract_but_not_for_another_question():
    first = run(lambda turn: "good", GOOD, baseline=lambda turn: "good and brief")
    brief = {"id": "BRIEF", "class": "C3", "reply": {"contains": "brief"}}
    sides = f"decision:{first['id']}", f"decision:{first['id']}:baseline"
    again = gate([brief], *sides)
    assert (tally(again, "BRIEF"), tally(again, "BRIEF", "baseline")) == ({"fail": 1}, {"pass": 1})
    changed = write_jsonl("changed.jsonl", [{"id": "c", "query": "Another question"}])
    assert gate([GOOD], sides[0], None, "--dataset", changed)["candidate"]["cases"]["errored"] == 1
