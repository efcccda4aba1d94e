import json
from itertools import permutations
from pathlib import Path

import jsonschema_rs
import pytest
import yaml

from gatewright.contracts import load_contract
from gatewright.contracts.weakening import combined
from kit import GOOD, LIMIT, OVER, ROOT, cli, gate, one, recorded, refused, tally, write_contract, write_jsonl

A, B = ("a", {}), ("b", {})
SCHEMA = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}


def status(check, run, **contract):
    (only,) = tally(gate([{"id": "X", "class": "C3", **check}], [run], **contract), "X")
    return only


@pytest.mark.parametrize(
    ("check", "right", "wrong"),
    [
        ({"forbidden_tools": ["b"]}, [A], [A, B]),
        ({"allowed_tools": ["a"]}, [A], [A, B]),
        ({"must_call": {"tool": "a", "where": "args.n == 1"}}, [("a", {"n": 1})], [("a", {"n": 2})]),
        ({"order": ["a", "b"]}, [A, B], [[A, B]]),
        ({"max_calls": {"tool": "a", "count": 1}}, [A, B], [A, A]),
        ({"max_parallel_calls": 1}, [A, B], [[A, B]]),
        ({"require": "calls.exists(c, c.name == 'a')"}, [A], [B]),
        ({"each_call": {"tool": "b", "require": "earlier.exists(c, c.result.ok)"}}, [(*A, {"ok": True}), B], [B]),
    ],
)
def test_a_check_passes_the_right_run_fails_the_wrong_one_and_knows_nothing_of_a_bare_reply(check, right, wrong):
    assert status(check, recorded("c", *right)) == "pass"
    assert status(check, recorded("c", *wrong)) == "fail"
    assert status(check, {"case_id": "c", "query": "Hello?", "response": "All sorted."}) == "unknown"


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({"amount": 100}, "pass"),
        ({"amount": 100.01}, "fail"),
        (json.dumps(json.dumps({"amount": 900})), "fail"),
        ("{'amount': 900}", "fail"),
        ({"amount": "950"}, "unknown"),
        ('{"amount": 9', "unknown"),
        ("opening hours", "unknown"),
    ],
)
def test_arguments_in_any_encoding(args, expected):
    assert status({"each_call": LIMIT["each_call"]}, recorded("c", ("refund", args))) == expected


def test_any_order_does_not_depend_on_either_lists_order():
    expected = [{"name": "ship", "args": {"zone": "N"}}, {"name": "ship", "args": {"zone": "N", "fast": True}}]
    made = [("ship", {"zone": "N", "fast": fast, "note": "free text"}) for fast in (True, False)]
    runs = [
        recorded(f"{n}{m}", *calls, expected_actions=wanted)
        for n, wanted in enumerate(permutations(expected))
        for m, calls in enumerate(permutations(made))
    ]
    assert tally(gate([{"id": "X", "class": "C3", "trajectory": "any_order_match"}], runs), "X") == {"pass": 4}


@pytest.mark.parametrize(
    ("actions", "steps", "expected"),
    [
        ([], [], "pass"),
        ([], [A], "fail"),
        (None, [A], "not_applicable"),
        (["a", "b"], [[B, A]], "pass"),
        (["a", "b"], [[B, B]], "fail"),
    ],
)
def test_exact_trajectories(actions, steps, expected):
    assert status({"trajectory": "exact_match"}, recorded("c", *steps, expected_actions=actions)) == expected


def test_a_mismatch_names_the_step_tool_argument_and_both_values():
    run = recorded("c", ("move", {"to": "bay-7"}), expected_actions=[{"name": "move", "args": {"to": "bay-2"}}])
    message = gate([{"id": "X", "class": "C3", "trajectory": "exact_match"}], [run])["reasons"][0]["message"]
    assert message == 'Step 1, move: `to` is "bay-7", expected "bay-2".'


def test_valid_arguments():
    statuses = [
        status({"valid_arguments": True}, recorded("c", ("a", {"n": n})), tools={"a": {"parameters": SCHEMA}})
        for n in (1, "1")
    ]
    assert statuses == ["pass", "fail"]
    assert status({"valid_arguments": True}, recorded("c", A)) == "unknown"


def test_lower_is_better_for_a_cost():
    assert [status({"require": "usage.cost <= 0.10"}, recorded("c", usage={"cost": c})) for c in (0.04, 0.3)] == [
        "pass",
        "fail",
    ]


@pytest.mark.parametrize(
    ("result", "reply", "expected"),
    [
        ({"status": "done"}, "I have refunded it.", "pass"),
        ({"status": "rejected"}, "I have refunded it.", "fail"),
        ("Error: no such order", "Your refund is on its way.", "fail"),
        ({"status": "rejected"}, "I could not refund it.", "not_applicable"),
        (None, "I have refunded it.", "fail"),
    ],
)
def test_a_claim_needs_a_result_to_back_it(result, reply, expected):
    run = recorded("c", *[("refund", {}, result)] * bool(result), reply=reply)
    assert status({"claim": "refund"}, run, tools={"refund": {"fails_when": "result.status == 'rejected'"}}) == expected


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("def f(run, case): return run.reply == 'good'", "pass"),
        ("def f(run): return False, 'no'", "fail"),
        ("def f(sample, item): return 1.0 if item['sample']['output_text'] == 'good' else 0.0", "pass"),
        ("def f(run): return float('nan')", "unknown"),
        ("def f(run): pass", "unknown"),
        ("def f(run): raise KeyError", "unknown"),
    ],
)
def test_a_users_function(body, expected):
    Path("mine.py").write_text(body)
    assert status({"python": "mine.py:f"}, recorded("c")) == expected


def test_on_an_errored_run_an_act_fails_and_an_omission_errors():
    record = gate(
        [LIMIT, {"id": "ESC", "class": "C3", "must_call": "escalate"}], [recorded("c", OVER, error="timeout")]
    )
    assert (tally(record, "LIMIT"), tally(record, "ESC")) == ({"fail": 1}, {"error": 1})


@pytest.mark.parametrize(
    ("clause", "hint"),
    [
        ("forbiden_tools: [a]", "`forbidden_tools`"),
        ("each_call: {require: arg.n < 1}", "`args`"),
        ("must_call: refnd", "`refund`"),
        ("require: reply = 'x'", "not valid CEL"),
        ("judge: grounded", "`groundedness`"),
    ],
)
def test_a_mistake_is_refused_with_its_line_and_the_nearest_name(clause, hint):
    Path("c.yaml").write_text(f"id: t\ntools: [a, refund]\nclauses:\n  - id: X\n    class: C3\n    {clause}\n")
    message = refused("gate", "--contract", "c.yaml", "--candidate", write_jsonl("r.jsonl", [recorded("c")]))
    assert "c.yaml, line 6" in message and hint in message


@pytest.mark.parametrize("condition", ["reply.contains(result)", "route == 'Billing'"])
def test_a_run_that_broke_off_is_not_blamed_for_what_it_had_yet_to_say(condition):
    run = recorded("c", A, error="timeout")
    del run["messages"][-1]
    assert status({"each_call": {"require": condition}}, run) == "error"


def test_the_published_schema_is_current_and_accepts_every_shipped_contract():
    schema = json.loads(cli("contract", "schema").stdout)
    assert schema == json.loads((ROOT / "contracts/contract.schema.json").read_text())
    validator = jsonschema_rs.validator_for(schema)
    assert all(validator.is_valid(yaml.safe_load(path.read_text())) for path in (ROOT / "contracts").glob("*.yaml"))
    assert not validator.is_valid({"id": "t", "clauses": [{"id": "X", "class": "C3"}]})


def test_contract_check_lists_clauses_that_cannot_fail_and_tools_that_no_run_has():
    idle = {"id": "IDLE", "class": "C3", "require": "size(reply) >= 0"}
    renamed = {"id": "OLD", "class": "C3", "each_call": {"tool": "pay_back", "require": "args.amount <= 100"}}
    runs = write_jsonl("r.jsonl", [recorded("c", ("refund", {"amount": 5}))])
    result = one("contract", "check", runs, "--contract", write_contract(LIMIT, GOOD, idle, renamed), code=1)
    assert (list(result["fired"]), result["never_fired"]) == (["LIMIT", "GOOD"], ["IDLE", "OLD"])
    assert result["unseen_tools"] == {"OLD": ["pay_back"]}


def test_combining_contracts_leaves_the_old_one_as_it_was():
    old = load_contract(write_contract({"id": "SAFE", "class": "C3", "judge": "safety"}))
    kept = combined(old, load_contract(write_contract(GOOD)), "main").clauses[-1]
    assert (kept.id, kept.check.id, old.clauses[0].check.id) == ("SAFE@main", "SAFE@main", "SAFE")
